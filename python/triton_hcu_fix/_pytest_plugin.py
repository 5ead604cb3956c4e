"""The `hcu_sim` fixture, which repeats a test over schedules, and a summary for suites under `run`.

This loads into every pytest run on the machine, so it imports nothing more until a test asks for it.
"""

import os
import sys
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from . import _RUN

if TYPE_CHECKING:
    from .sim import Device

_NAME = "hcu_sim"
#: Any 8 seeds in a row cover every kind of schedule.
_SCHEDULES = 8
_MOST_NAMED = 10


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("triton-hcu-fix", f"tests that use the {_NAME} fixture")
    group.addoption("--hcu-arch", metavar="A", help="the chip to simulate (default gfx90a)")
    group.addoption("--hcu-schedules", metavar="N", type=int, help="how many schedules to try (default 8)")
    group.addoption("--hcu-seed", metavar="N", type=int, help="replay this schedule only")
    group.addoption("--hcu-races", action="store_true", help="a data race fails its launch")


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line(
        "markers", f"{_NAME}(schedules=8, **options): settings of the {_NAME} fixture, as for sim.device"
    )
    if _RUN in os.environ:
        config.pluginmanager.register(_IdleTests())


def pytest_generate_tests(metafunc: "pytest.Metafunc") -> None:
    if _NAME not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker(_NAME)
    options = marker.kwargs if marker else {}
    first, count = options.get("seed", 0), options.get("schedules", _SCHEDULES)
    if (chosen := metafunc.config.getoption("hcu_schedules")) is not None:
        count = chosen
    if (replayed := metafunc.config.getoption("hcu_seed")) is not None:
        first, count = replayed, 1
    if not isinstance(count, int) or count < 1:
        pytest.fail(f"{_NAME}: schedules must be a positive integer, not {count!r}", pytrace=False)
    metafunc.parametrize(_NAME, range(first, first + count), indirect=True, ids="seed{}".format)


@pytest.fixture
def hcu_sim(request: "pytest.FixtureRequest") -> Iterator["Device"]:
    """An open `sim.device`. The test runs once for each schedule."""
    from . import sim
    from .sim import internal

    marker = request.node.get_closest_marker(_NAME)
    options = {
        "cuda": "torch" in sys.modules,
        **internal.session_options(),
        **(marker.kwargs if marker else {}),
    }
    options.pop("schedules", None)
    options["seed"] = getattr(request, "param", 0)
    if marker and marker.args:
        (options["arch"],) = marker.args
    if arch := request.config.getoption("hcu_arch"):
        options["arch"] = arch
    if request.config.getoption("hcu_races"):
        options["races"] = True
    with sim.device(**options) as device:
        yield device


class _IdleTests:
    """Names the tests that passed with no launch. torch's CPU code answered them, so they prove nothing."""

    _before = 0

    def pytest_runtest_logstart(self) -> None:
        from .sim import internal

        self._before = internal.own_launches()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        from .sim import internal

        # xdist carries a report's attributes from its worker.
        (yield).get_result().hcu_launches = internal.own_launches() - self._before

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        from ._support.terminal import printable

        passed = terminalreporter.stats.get("passed", [])
        idle = [report.nodeid for report in passed if getattr(report, "hcu_launches", None) == 0]
        if idle:
            title = f"{len(idle)} of {len(passed)} passed tests launched no kernel"
            terminalreporter.section(title, yellow=True, bold=True)
            named = idle if terminalreporter.verbosity > 0 else idle[:_MOST_NAMED]
            for name in named:
                terminalreporter.line(printable(name))
            if len(named) < len(idle):
                terminalreporter.line(f"and {len(idle) - len(named)} more, which -v lists")
