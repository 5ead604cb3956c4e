"""The cases on the machine's own accelerator. Without one, all of these skip.

Only repaired builds of correct kernels run, each in a child process under the watchdog.
"""

from pathlib import Path

import pytest
import support
from triton.runtime import driver
from triton_hcu_fix._cases import files, probes, reports, session
from triton_hcu_fix._hosts import adapters

PATHS = [
    *files.built_in(reports),
    *files.built_in(probes),
    *(str(support.CASES[name]) for name in support.CORRECT_CASES),
]
#: Correct only under guarantees that the plugin adds.
NEED_THE_PLUGIN = (
    *("ordered_", "uniform_", "unshared_", "assert_", "origin_", "same_cell_", "lock_first_", "radix_"),
    *(
        "call_",
        "pipelined_sum_",
        "dot_loop_",
        "flatten_",
        "cv_seqlock_",
        "load_after_",
        "drain_",
        "small_tensor_",
    ),
)
#: These have AMD's assembly, or a layout for waves of 64.
NEED_AMD = ("wait_with_", "thread_id_", "readfirstlane_", "gluon_")


@pytest.fixture(scope="module")
def profile():
    try:
        return adapters.for_target(driver.active.get_current_target()).profile
    except RuntimeError:
        pytest.skip("there is no accelerator")


@pytest.mark.parametrize("path", PATHS, ids=lambda path: Path(path).stem)
def test_it_is_right_on_the_device(path, profile):
    if profile == "off" and Path(path).name.startswith(NEED_THE_PLUGIN):
        pytest.skip("the plugin leaves this backend alone")
    if Path(path).name.startswith(NEED_AMD) and driver.active.get_current_target().backend != "hip":
        pytest.skip("the case is written for AMD's chips")
    machine, (result,), _ = session.run([path], session.Options(on="device"))
    assert machine.kind == "device"
    assert result.fixed.outcome == "ok", "\n".join(result.fixed.worst.explanation)
