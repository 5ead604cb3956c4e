"""Asks a host which of its own ops have no effect. `UnknownOps.h` says how."""

import re
from collections.abc import Sequence
from typing import Any

from . import bridge, printing

_answers: dict[str, dict[str, bool]] = {}


def known(host_name: str) -> dict[str, bool]:
    return _answers.setdefault(host_name, {})


def ask(host_name: str, questions: Sequence[str], text: str, context: Any) -> None:
    """`text` is a module with an unused copy of each op in question."""
    module = printing.from_text(text, context)
    bridge.eliminate_common_expressions(module)
    left = set(re.findall(r'hcu_fix\.question = "([^"]*)"', str(module)))
    known(host_name).update({question: question not in left for question in questions})
