"""The `hcu_sim` fixture, which repeats a test over schedules on the executor.

This loads into every pytest run on the machine, so it imports nothing more until a test asks for it.
"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .sim import Device

_NAME = "hcu_sim"
#: Any 8 seeds in a row cover every kind of schedule.
_SCHEDULES = 8


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("triton-hcu-fix", f"tests that use the {_NAME} fixture")
    group.addoption("--hcu-arch", metavar="A", help="the chip to simulate (default gfx90a)")
    group.addoption("--hcu-schedules", metavar="N", type=int, help="how many schedules to try (default 8)")
    group.addoption("--hcu-seed", metavar="N", type=int, help="replay this schedule only")


def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line(
        "markers", f"{_NAME}(schedules=8, **options): settings of the {_NAME} fixture, as for sim.device"
    )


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
    if arch := request.config.getoption("hcu_arch"):
        options["arch"] = arch
    with sim.device(**options) as device:
        yield device
