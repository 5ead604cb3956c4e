"""Finds synchronisation faults in compiled kernels. Nothing here needs Triton or a GPU.

`readers` turn files into data, `rules` find faults in the data, and `output` writes the findings.
Other packages use only the names below.
"""

from .files import Outcome, audit_file
from .finding import Finding, Rule, UnreadableIR
from .kernels import audit_assembly, audit_ir, irreducible_loops
from .output import FORMATS, Tally, Wording
from .readers.discovery import Input, walk
from .readers.text import MAX_BYTES
from .rules import RULES
from .twins import Twins

__all__ = [
    "FORMATS",
    "MAX_BYTES",
    "RULES",
    "Finding",
    "Input",
    "Outcome",
    "Rule",
    "Tally",
    "Twins",
    "UnreadableIR",
    "Wording",
    "audit_assembly",
    "audit_file",
    "audit_ir",
    "irreducible_loops",
    "walk",
]
