"""What the child processes report."""

from dataclasses import dataclass, field
from pathlib import Path

#: A run's outcome is the first of these that any of its launches gave.
OUTCOMES = ("compile-error", "unsupported", "fault", "race", "deadlock", "wrong", "timeout", "ok")


@dataclass(frozen=True)
class Expectation:
    """What a case says that its repaired build may give: its `EXPECTED_OUTCOME`."""

    outcomes: tuple[str, ...] = ("ok",)

    @property
    def is_wrong_program(self) -> bool:
        return not set(self.outcomes) <= {"ok", "compile-error", "unsupported"}

    def allows(self, outcome: str) -> bool:
        """A race stops a wrong program before the failure that it expects can show."""
        return outcome in self.outcomes or (outcome == "race" and self.is_wrong_program)


@dataclass(frozen=True)
class Machine:
    """Where the cases run."""

    #: "sim" or "device".
    kind: str
    #: Sentences that say so, for the head of the output.
    description: tuple[str, ...]


@dataclass(frozen=True)
class Trial:
    """One launch of a case, or the compile that failed before any."""

    outcome: str
    #: Which launch this was, such as "seed 0, round robin".
    label: str = ""
    #: What went wrong.
    explanation: tuple[str, ...] = ()
    #: The case's own summary of its values.
    values: str = ""
    instructions: int = 0
    #: What replays the launch on the executor.
    seed: int | None = None


@dataclass(frozen=True)
class Code:
    """What `doctor` reads from a compiled kernel."""

    llir: str
    #: The error rules of `check` that it breaks, or None if the audit cannot read it.
    faults: list[str] | None
    repairs: list[str]
    #: Why it did not get the profile that was asked for.
    fallback: str | None


@dataclass
class Run:
    """One build of a case, stock or repaired, and all of its launches."""

    trials: list[Trial] = field(default_factory=list)
    #: The kernel compiled, but not through the plugin.
    is_stock: bool = False
    warnings: tuple[str, ...] = ()
    code: Code | None = None

    @property
    def worst(self) -> Trial:
        return min(self.trials, key=lambda trial: OUTCOMES.index(trial.outcome))

    @property
    def outcome(self) -> str:
        return self.worst.outcome

    @property
    def longest(self) -> int:
        """The most wave-instructions that a launch took to finish on the executor."""
        return max(trial.instructions for trial in self.trials)

    @property
    def hits(self) -> int:
        """How many launches had the run's outcome."""
        outcome = self.outcome
        return sum(trial.outcome == outcome for trial in self.trials)


@dataclass
class Result:
    path: str
    expected: Expectation
    fixed: Run
    stock: Run | None = None

    @property
    def name(self) -> str:
        return Path(self.path).stem

    @property
    def is_as_expected(self) -> bool:
        return self.expected.allows(self.fixed.outcome)
