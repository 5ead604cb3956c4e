"""Builds the reports as stock and as a user's program would. If they are repaired, it tries the rules."""

import os
import shlex
from pathlib import Path

from .. import files, reports, rules
from ..results import Run
from . import builds
from .contract import Contract, Runner, cause_of
from .findings import COMPILE_ERROR, NOT_JUDGED, NOT_TRIED, UNAUDITED, Findings, Report
from .survey import Host, Target


class Examination:
    """It fills in `findings`."""

    def __init__(self, run: Runner, host: Host, findings: Findings) -> None:
        self._run = run
        self._host = host
        self._findings = findings

    def conduct(self) -> None:
        if (target := self._target()) is None:
            return
        self._findings.target, self._findings.profile = str(target), self._host.targets[target]
        if self._reports_are_repaired(target):
            self._try_rules(target)

    def _target(self) -> Target | None:
        """The first that stock compiles for. A vendor's compiler may know only its own chips."""
        causes: dict[str, Target] = {}
        for target in self._host.targets:
            run = self._run(builds.build, files.built_in(reports)[0], True, target)
            if run.code:
                return target
            causes[cause_of(run)] = target
        self._findings.advice += [
            f"This Triton fails to compile for {target}, even with the plugin off: {cause}"
            for cause, target in causes.items()
        ]
        return None

    def _reports_are_repaired(self, target: Target) -> bool:
        findings, problems, fallbacks = self._findings, list[str](), list[str]()
        for path in files.built_in(reports):
            name = Path(path).stem
            stock = self._run(builds.build, path, True, target)
            fixed = self._run(builds.build, path, not self._host.has_plugin, target)
            code = fixed.code
            changed = code is not None and (stock.code is None or code.llir != stock.code.llir)
            findings.reports.append(
                Report(name, _faults(stock), _faults(fixed), changed, code.repairs if code else [])
            )
            problems += fixed.warnings if code else [f"{name} does not compile: {cause_of(fixed)}"]
            if code and code.fallback and not fixed.is_stock:
                fallbacks.append(
                    f"The {findings.profile} profile failed, so {name} got a weaker one: {code.fallback}"
                )
        findings.advice += fallbacks[:1]
        sound = all(
            not each.fixed or (each.fixed == [UNAUDITED] and each.changed) for each in findings.reports
        )
        if not problems and sound and any(each.changed for each in findings.reports):
            return True
        detail = f" ({problems[0]})" if problems else ""
        unrepaired = f"The plugin is loaded, but the kernels come out unrepaired{detail}."
        findings.advice.insert(0, self._host.obstacle or f"{unrepaired} Please report this output.")
        return False

    def _try_rules(self, target: Target) -> None:
        findings, contract = self._findings, Contract(self._run, target)
        findings.rules = [contract.try_rule(rule) for rule in rules.RULES]
        findings.active = not any(rule.is_broken for rule in findings.rules)
        for rule in findings.rules:
            cause = "; ".join(rule.problems)
            if rule.is_broken:
                findings.advice.append(
                    f"Rule {rule.number} does not hold here ({cause}). Please report this output."
                )
            elif rule.fixed == NOT_TRIED:
                findings.advice.append(f"Rule {rule.number} was not tried in full: {cause}")
        if any(rule.fixed == NOT_JUDGED for rule in findings.rules):
            folder = shlex.quote(os.path.dirname(rules.__file__))
            findings.advice += [
                f"A rule that is not judged may or may not hold: {contract.why_not_run}.",
                f"To try the rules on your card: triton-hcu-fix repro --on device {folder}",
            ]


def _faults(run: Run) -> list[str]:
    if run.code is None:
        return [COMPILE_ERROR]
    return [UNAUDITED] if run.code.faults is None else run.code.faults
