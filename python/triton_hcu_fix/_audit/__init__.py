"""Finds synchronisation faults in compiled kernels. Nothing here needs Triton or a GPU.

`readers` turn files into data, `rules` find faults in the data, and `output` writes the findings.
Other packages use only the names below.
"""

from .batch import audit_all
from .files import audit_file
from .finding import Finding, Judgement, Rule, UnreadableIR
from .kernels import judge_ir
from .output import FORMATS, Tally, Wording
from .readers.discovery import Input, inputs
from .readers.text import MAX_BYTES
from .readers.ttir import Source
from .recording import record_command
from .rules import RULES

__all__ = [
    "FORMATS",
    "MAX_BYTES",
    "RULES",
    "Finding",
    "Input",
    "Judgement",
    "Rule",
    "Source",
    "Tally",
    "UnreadableIR",
    "Wording",
    "audit_all",
    "audit_file",
    "inputs",
    "judge_ir",
    "record_command",
]
