"""`triton-hcu-fix run -m`, on a suite that knows nothing of this package."""

import re
import textwrap
from pathlib import Path

import pytest
import support

SUITE = f"""
    import multiprocessing, subprocess, sys
    import pytest, torch

    AT_COLLECTION = torch.zeros(4, device="cuda")
    sys.path += {[str(folder) for folder in Path(__file__).parents[:2]]!r}
    from sim_kernels import poke

    def launch():
        out = torch.zeros(4, device="cuda")
        poke[(1,)](out, 3)
        assert out[3] == 7 and torch.cuda.get_device_name() == "simulated gfx942"

    @pytest.mark.skipif(not torch.cuda.is_available(), reason="no card")
    def test_launch():
        launch()

    def test_without_a_kernel():
        assert (AT_COLLECTION + 1).is_cuda

    def test_children():
        launch()
        subprocess.run([sys.executable, "-c", "import test_user; test_user.launch()"], check=True)
        forked = multiprocessing.get_context("fork").Process(target=launch)
        forked.start()
        forked.join()
        assert forked.exitcode == 0
        light = "import sys; assert not {{'numpy', 'torch', 'triton'}} & set(sys.modules)"
        subprocess.run([sys.executable, "-c", light], check=True)

    def test_what_a_card_refuses():
        with pytest.warns(RuntimeWarning, match="argument out of poke is a host tensor") as caught:
            poke[(1,)](torch.zeros(4), 3)
        assert caught[0].filename == __file__
        poke[(1,)](torch.zeros(4).pin_memory(), 3)
        with pytest.warns(RuntimeWarning, match="add is given tensors on both the host and the device"):
            AT_COLLECTION + torch.ones(4)
        AT_COLLECTION[torch.tensor([1])] + torch.tensor(1)
        with pytest.warns(RuntimeWarning, match="NumPy is given a tensor on the device"):
            AT_COLLECTION.numpy()

    @pytest.mark.hcu_sim(schedules=1)
    def test_the_fixture_takes_the_options_of_run(hcu_sim):
        launch()
        assert (hcu_sim.noise, hcu_sim.resident, hcu_sim.step_limit) == (True, 7, 12345)
"""


def test_a_suite_has_the_device_at_collection_in_workers_and_in_children(tmp_path):
    (tmp_path / "test_user.py").write_text(textwrap.dedent(SUITE))
    options = ("--noise", "--resident", "7", "--step-limit", "12345")
    suite = (
        "-m",
        "pytest",
        "-n",
        "1",
        "--hcu-arch",
        "gfx942",
        "-W",
        "error::RuntimeWarning",
        "--",
        "test_user.py",
    )
    done = support.cli("run", *options, *suite, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(
        r"1 of 5 passed tests launched no kernel on the executor =+\n.*test_without_a_kernel\n=+ 5 passed",
        done.stdout,
    )
    line, schedules = done.stderr.splitlines()
    assert schedules.endswith("1 schedule ran (seed 0). Another may fail. To try more, give --schedules 8.")
    assert "simulated 7 launches" in line and "gfx942" in line and "gfx90a" not in line


TUNED_SUITE = """
    import pytest, torch, triton
    import triton.language as tl

    @triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 128)], key=[], reset_to_zero=["total"])
    @triton.jit
    def add_up(x, stride, absent, total, BLOCK: tl.constexpr):
        index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.atomic_add(total, tl.sum(tl.load(x + index * stride)))

    def own_sum(x, dtype=None):
        total = torch.zeros((), device=x.device)
        add_up[lambda meta: (len(x) // meta["BLOCK"],)](x, 1, None, total)  # 1 and None become constants.
        return total

    @pytest.mark.hcu_sim(schedules=1)
    def test_an_override(hcu_sim):
        library = torch.library.Library("aten", "IMPL")
        library.impl("sum", own_sum, "CUDA")
        assert torch.ones(256, device="cuda").sum() == 256 and hcu_sim.launches == 3
"""


@pytest.mark.one_triton
@pytest.mark.parametrize("version", support.OTHER_TRITONS if support.full() else ["3.1.0"])
def test_run_and_the_fixture_work_on_other_tritons(tmp_path, version):
    (tmp_path / "test_user.py").write_text(textwrap.dedent(TUNED_SUITE))
    done = support.cli("run", "-m", "pytest", cwd=tmp_path, triton=version)
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"simulated 3 launches on the CPU. Triton {version}" in done.stderr
