"""The `hcu_sim` fixture, which repeats a test over schedules, the `--hcu-*` options, and a summary.

This loads into every pytest run on the machine, so it imports nothing more until it is asked to.
"""

import argparse
import contextlib
import functools
import os
import sys
import warnings
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

from .. import _RUN
from . import summary
from .summary import FIXTURE, takes_fixture

if TYPE_CHECKING:
    from ..sim import Device

#: Any 8 seeds in a row cover every kind of schedule.
_SCHEDULES = 8


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("triton-hcu-fix", "kernels on the executor")
    group.addoption("--hcu-arch", metavar="A", help="the chip to simulate (default gfx90a)")
    group.addoption("--hcu-schedules", metavar="N", type=int, help=f"schedules for {FIXTURE} (default 8)")
    group.addoption("--hcu-seed", metavar="N", type=int, help="replay this schedule only")
    group.addoption("--hcu-races", action="store_true", default=None, help="look for races on every device")
    group.addoption("--hcu-no-races", dest="hcu_races", action="store_false", help="do not look for races")


def _device_options(given: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(given, f"hcu_{name}", None) for name in ("arch", "seed", "races")}
    return {name: value for name, value in options.items() if value is not None}


def _ask_of_every_device(config: "pytest.Config", given: argparse.Namespace) -> None:
    if options := _device_options(given):
        from ..sim import internal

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
        "markers", f"{FIXTURE}(schedules=8, **options): settings of the {FIXTURE} fixture, as for sim.device"
    )
    _ask_of_every_device(config, config.option)  # Again, since a conftest may be what loads this plugin.
    if _RUN in os.environ or _device_options(config.option) or config.getoption("hcu_schedules") is not None:
        config.pluginmanager.register(summary.Launches())


def pytest_generate_tests(metafunc: "pytest.Metafunc") -> None:
    if FIXTURE not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker(FIXTURE)
    options = marker.kwargs if marker else {}
    first, count = options.get("seed", 0), options.get("schedules", _SCHEDULES)
    if (chosen := metafunc.config.getoption("hcu_schedules")) is not None:
        count = chosen
    if (replayed := metafunc.config.getoption("hcu_seed")) is not None:
        first, count = replayed, 1
    if not isinstance(count, int) or count < 1:
        pytest.fail(f"{FIXTURE}: schedules must be a positive integer, not {count!r}", pytrace=False)
    metafunc.parametrize(FIXTURE, range(first, first + count), indirect=True, ids="seed{}".format)


def _device(item: Any, seed: int) -> "Device":
    from .. import sim
    from ..sim import internal

    marker = item.get_closest_marker(FIXTURE)
    options = {"cuda": "torch" in sys.modules, "races": internal.requested().get("races", True)}
    options |= {**(marker.kwargs if marker else {}), "seed": seed}
    options.pop("schedules", None)
    if marker and marker.args:
        (options["arch"],) = marker.args
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* has its own seed")  # That is what the fixture is for.
        return sim.device(**options | _device_options(item.config.option))


@pytest.fixture
def hcu_sim(request: "pytest.FixtureRequest") -> Iterator["Device"]:
    """An open `sim.device` that looks for races. The test runs once for each schedule."""
    with _device(request.node, getattr(request, "param", 0)) as device:
        yield device


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup(item: "pytest.Item") -> Generator[None, Any, None]:
    with contextlib.ExitStack() as context:
        if takes_fixture(item) and item.get_closest_marker("skipif"):
            from . import skips

            context.enter_context(skips.lifted(item, functools.partial(_device, item, 0)))
        yield


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: "pytest.Collector") -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.skipped and isinstance(collector, pytest.Module) and _RUN not in os.environ:
        report.hcu_unopened = FIXTURE.encode() in collector.path.read_bytes()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: "pytest.Item", call: "pytest.CallInfo[None]"
) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.skipped and call.when == "setup" and takes_fixture(item) and _RUN not in os.environ:
        report.hcu_unopened = not hasattr(report, "wasxfail")
    may_be_launch = report.failed and f"{__name__.partition('.')[0]}.sim" in sys.modules
    if may_be_launch and call.excinfo and not item.config.getoption("fulltrace", False):
        from . import failures

        report.longrepr = failures.cause_first(item, call.excinfo) or report.longrepr


def pytest_terminal_summary(terminalreporter: Any) -> None:
    summary.name_skipped(terminalreporter)
