"""The `hcu_sim` fixture, which repeats a test over schedules, the `--hcu-*` options, and a summary.

This loads into every pytest run on the machine, so it imports nothing more until it is asked to.
"""

import argparse
import contextlib
import os
import sys
import warnings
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
    group = parser.getgroup("triton-hcu-fix", "kernels on the executor")
    group.addoption("--hcu-arch", metavar="A", help="the chip to simulate (default gfx90a)")
    group.addoption("--hcu-schedules", metavar="N", type=int, help=f"schedules for {_NAME} (default 8)")
    group.addoption("--hcu-seed", metavar="N", type=int, help="replay this schedule only")
    group.addoption("--hcu-races", action="store_true", help="a data race fails its launch")


def _device_options(given: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(given, f"hcu_{name}", None) for name in ("arch", "seed", "races")}
    return {name: value for name, value in options.items() if value is not None and value is not False}


def _ask_of_every_device(config: "pytest.Config", given: argparse.Namespace) -> None:
    if options := _device_options(given):
        from .sim import internal

        context = contextlib.ExitStack()
        config.add_cleanup(context.close)
        try:
            context.enter_context(internal.asking(options))
        except ValueError as error:
            raise pytest.UsageError(f"triton-hcu-fix: {error}") from None


def pytest_load_initial_conftests(early_config: "pytest.Config") -> None:
    """A conftest may import a library that asks for the chip only once."""
    _ask_of_every_device(early_config, early_config.known_args_namespace)


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line(
        "markers", f"{_NAME}(schedules=8, **options): settings of the {_NAME} fixture, as for sim.device"
    )
    _ask_of_every_device(config, config.option)  # Again, since a conftest may be what loads this plugin.
    if _RUN in os.environ or _device_options(config.option) or config.getoption("hcu_schedules"):
        config.pluginmanager.register(_Summary())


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

    marker = request.node.get_closest_marker(_NAME)
    options = {"cuda": "torch" in sys.modules, **(marker.kwargs if marker else {})}
    options.pop("schedules", None)
    options["seed"] = getattr(request, "param", 0)
    if marker and marker.args:
        (options["arch"],) = marker.args
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* has its own seed")  # That is what the fixture is for.
        device = sim.device(**options | _device_options(request.config.option))
    with device:
        yield device


class _Summary:
    """Names the tests whose pass proves less than it seems to: they launched nothing, or ran only once."""

    _launched = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        from .sim import internal

        self._launched = False
        with internal.watching(lambda *_: setattr(self, "_launched", True)):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: "pytest.Item") -> Generator[None, Any, None]:
        # xdist carries a report's attributes from its worker.
        report = (yield).get_result()
        report.hcu_idle = not self._launched
        report.hcu_once = self._launched and _NAME not in getattr(item, "fixturenames", ())

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        _name_tests(terminalreporter, "hcu_idle", "launched no kernel on the executor")
        if terminalreporter.config.getoption("hcu_schedules"):
            _name_tests(terminalreporter, "hcu_once", f"ran once: --hcu-schedules needs the {_NAME} fixture")


def _name_tests(reporter: Any, attribute: str, what: str) -> None:
    from ._support.terminal import printable

    passed = reporter.stats.get("passed", [])
    if tests := [report.nodeid for report in passed if getattr(report, attribute, False)]:
        reporter.section(f"{len(tests)} of {len(passed)} passed tests {what}", yellow=True, bold=True)
        named = tests if reporter.verbosity > 0 else tests[:_MOST_NAMED]
        for name in named:
            reporter.line(printable(name))
        if len(named) < len(tests):
            reporter.line(f"and {len(tests) - len(named)} more, which -v lists")
