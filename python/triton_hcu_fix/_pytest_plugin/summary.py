"""Names the tests whose outcome proves less than it seems to, and fails a session that launched nothing."""

import os
from collections.abc import Generator
from typing import Any

import pytest

from .. import _RUN

FIXTURE = "hcu_sim"
_MOST_NAMED = 10
_NO_LAUNCH = (
    "triton-hcu-fix: error: an --hcu-* option was given, but no test launched a kernel on the executor. "
    f"Give tests the {FIXTURE} fixture, or run them all with: triton-hcu-fix run -m pytest"
)


def takes_fixture(item: object) -> bool:
    return FIXTURE in getattr(item, "fixturenames", ())


class Launches:
    """For a session under `run`, or with an `--hcu-*` option."""

    _launched = _any_launched = _has_failed = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        from ..sim import internal

        self._launched = False
        with internal.watching(lambda *_: setattr(self, "_launched", True)):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: "pytest.Item") -> Generator[None, Any, None]:
        # xdist carries a report's attributes from its worker.
        report = (yield).get_result()
        report.hcu_idle = not self._launched
        report.hcu_once = self._launched and not takes_fixture(item)

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        self._any_launched |= not getattr(report, "hcu_idle", True)

    def pytest_sessionfinish(self, session: "pytest.Session") -> None:
        config = session.config
        runs_tests = not any(
            config.getoption(name, False) for name in ("collectonly", "setuponly", "showfixtures")
        )
        # `run` judges for itself, since it also sees the launches of child processes.
        judges = runs_tests and _RUN not in os.environ and not hasattr(config, "workerinput")
        if judges and not self._any_launched and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus, self._has_failed = pytest.ExitCode.TESTS_FAILED, True

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        passed = terminalreporter.stats.get("passed", [])
        whats = {"hcu_idle": "launched no kernel on the executor"}
        if terminalreporter.config.getoption("hcu_schedules"):
            whats["hcu_once"] = f"ran once: --hcu-schedules needs the {FIXTURE} fixture"
        for attribute, what in whats.items():
            tests = [report.nodeid for report in passed if getattr(report, attribute, False)]
            _name(terminalreporter, f"{len(tests)} of {len(passed)} passed tests {what}", tests)
        if self._has_failed:
            terminalreporter.line(_NO_LAUNCH, red=True, bold=True)


def name_skipped(reporter: Any) -> None:
    reports = [each for each in reporter.stats.get("skipped", []) if getattr(each, "hcu_unopened", False)]
    _name(reporter, f"skipped before {FIXTURE} could open its device", [each.nodeid for each in reports])
    if reports:
        reporter.line("If that is for lack of a GPU, run them with: triton-hcu-fix run -m pytest")


def _name(reporter: Any, title: str, tests: list[str]) -> None:
    if not tests:
        return
    from .._support.terminal import printable

    reporter.section(title, yellow=True, bold=True)
    named = tests if reporter.verbosity > 0 else tests[:_MOST_NAMED]
    for name in named:
        reporter.line(printable(name))
    if len(named) < len(tests):
        reporter.line(f"and {len(tests) - len(named)} more, which -v lists")
