"""Race detection raises no false alarm on published kernels, and finds the one that has a race."""

import numpy as np
import pytest
import support
from corpus import test_published_run as runs
from triton_hcu_fix import sim
from triton_hcu_fix.sim.internal import Judge

pytestmark = pytest.mark.filterwarnings("ignore:.* deprecated:UserWarning")


def launch(run, arch, seed):
    with support.environment(TRITON_HCU_FIX="strict"), Judge(arch, seed, races=True, progress=False):
        return run(np.random.default_rng(seed))


@pytest.mark.parametrize("arch", support.ARCHS)
@pytest.mark.parametrize(
    "run",
    [
        runs.radix_sweep,
        runs.radix_scatter,
        runs.radix_scatter_hygon,
        runs.stream_k,
        runs.stream_k_with_partials,
        runs.grid_barrier,
        runs.lookback,
        runs.lookback_64,
    ],
)
def test_a_published_kernel_has_no_race(run, arch):
    assert all(launch(run, arch, seed) for seed in range(4))


def test_a_plain_access_beside_a_swap_is_a_race():
    with pytest.raises(sim.RaceError, match=r"between the load at .* and the atomic at"):
        launch(runs.scatter_multiply, "gfx90a", 0)
