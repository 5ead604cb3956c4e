"""The cases on the machine's own accelerator. Without one, all of these skip.

Only repaired builds of correct kernels run, each in a child process under the watchdog.
"""

from pathlib import Path

import pytest
import support
from triton_hcu_fix._commands.repro import probes, reports, session
from triton_hcu_fix._hosts import adapters

PATHS = [
    *session.built_in(reports),
    *session.built_in(probes),
    *(str(support.CASES[name]) for name in support.CORRECT_CASES),
]
#: Correct only under guarantees that the plugin adds.
NEED_THE_PLUGIN = ("ordered_", "uniform_")


@pytest.fixture(scope="module")
def profile():
    from triton.runtime import driver

    try:
        return adapters.for_target(driver.active.get_current_target()).profile
    except RuntimeError:
        pytest.skip("there is no accelerator")


@pytest.mark.parametrize("path", PATHS, ids=lambda path: Path(path).stem)
def test_it_is_right_on_the_device(path, profile):
    if profile == "off" and Path(path).name.startswith(NEED_THE_PLUGIN):
        pytest.skip("the plugin leaves this backend alone")
    machine, (result,) = session.run([path], session.Options(on="device"))
    assert machine.kind == "device"
    assert result.fixed.outcome == "ok", "\n".join(result.fixed.worst.explanation)
