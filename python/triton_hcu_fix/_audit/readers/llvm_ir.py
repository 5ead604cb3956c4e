"""Reads LLVM IR, including that of LLVMs a little newer than ours and of the vendors' forks."""

import contextlib
import re
from collections.abc import Collection
from functools import cached_property

from ... import _analysis
from ..._analysis import Block, Effect, Kind, Loop
from ..finding import UnreadableIR
from ..graph import Edge, Graph, Node, reverse
from ..places import Trace
from .effects import word
from .text import check_size

# What our parser may reject is rewritten only where no rule looks: the values of floating-point
# constants, attributes other than the few below, and a vendor's name for "this is a kernel".
# No line is added or removed, so the parser's messages still point into the user's file.
_FLOAT = re.compile(
    rb" (?:f0x[0-9A-Fa-f]+|[-+](?:inf|qnan|s?nan\(0x[0-9A-Fa-f]+\))|[-+]?\d+\.\d+(?:e[-+]\d+)?)(?=[\s,)>\]])"
)
_ATTRIBUTE_GROUP = re.compile(rb"\n(attributes #\d+ = \{)(.*)\}")
_KEPT_ATTRIBUTE = re.compile(rb'"[^"]*"(?:="[^"]*")?|memory\(none\)')
_VENDOR_KERNEL = re.compile(rb"\n(define [a-z_ ]*?)\b(?!amdgpu_|ptx_)\w+_kernel ")

_DEFINITION_ATTRIBUTES = re.compile(rb"\ndefine [^\n]*\) [a-z_ ]*(#\d+) ")
# Older IR does not name its chip, but these intrinsics exist only where a wave has 32 lanes.
_WAVE32_TRIPLE = re.compile(rb'target triple = "amdgpu1\d')
_WAVE32_HINT = re.compile(rb"amdgcn\.(?:wmma|permlanex16|ballot\.i32|s\.barrier\.signal)")
_PPU_ASSEMBLY = re.compile(rb"ppu\.(?:ld|st|mov|atom|bar|read)\.")


class Function:
    """A function's summary. It keeps the lists, which the extension builds anew on each access."""

    def __init__(self, summary: _analysis.Summary, function: _analysis.Function) -> None:
        self._summary = summary
        self.facts = function

    @cached_property
    def blocks(self) -> list[Block]:
        return self.facts.blocks

    @cached_property
    def effects(self) -> list[Effect]:
        return self.facts.effects

    @cached_property
    def global_effects(self) -> list[Effect]:
        return self.facts.global_effects

    @cached_property
    def loops(self) -> list[Loop]:
        return self.facts.loops

    @cached_property
    def predecessors(self) -> list[list[int]]:
        return reverse([block.successors for block in self.blocks])

    @cached_property
    def effects_by_block(self) -> list[list[Effect]]:
        by_block: list[list[Effect]] = [[] for _ in self.blocks]
        for effect in self.effects:
            by_block[effect.block].append(effect)
        return by_block

    def effects_in(self, loop: Loop) -> list[Effect]:
        return [effect for block in sorted(loop.blocks) for effect in self.effects_by_block[block]]

    def trace(self, *choices: int) -> Trace:
        """The first of these that has a line, or else the function's own."""
        return self._summary.trace(next(filter(None, choices), self.facts.trace))

    def graph(self, focus: Collection[int], divergent: Collection[Edge] = ()) -> Graph:
        nodes = [
            Node(
                block.successors,
                [word(each.kind, each.is_fresh, each.acquires) for each in effects],
                self._summary.trace(block.trace),
            )
            for block, effects in zip(self.blocks, self.effects_by_block, strict=True)
        ]
        return Graph(nodes, focus, divergent)


class Module:
    def __init__(self, summary: _analysis.Summary, vendor: str) -> None:
        self.functions = [Function(summary, function) for function in summary.functions]
        self.kernels = [each for each in self.functions if each.facts.is_kernel] or self.functions[:1]
        self.trace = summary.trace
        self.threads = summary.threads
        #: "amd" (HCU too), "nvidia", "ppu", "metax" or "unknown".
        self.vendor = vendor

    def reached_from(self, kernel: Function) -> list[Function]:
        """The kernel, then all that it calls."""
        reached, seen = [kernel], {kernel}
        for caller in reached if len(self.functions) > 1 else ():
            callees = {each.callee for each in caller.global_effects if each.kind is Kind.CALL}
            new = [self.functions[index] for index in sorted(callees) if self.functions[index] not in seen]
            reached += new
            seen.update(new)
        return reached


def _vendor(text: bytes) -> str:
    # Declarations stand near the end.
    if text.rfind(b"@llvm.amdgcn.") >= 0:
        return "amd"
    if _PPU_ASSEMBLY.search(text):
        return "ppu"
    markers = {
        b"@llvm.nvvm.": "nvidia",
        b"ptx_kernel": "nvidia",
        b"amdgpu_kernel": "amd",
        b"@llvm.mxc.": "metax",
        b'triple = "nvptx': "nvidia",
        b'triple = "amdgcn': "amd",
    }
    return next((vendor for marker, vendor in markers.items() if marker in text), "unknown")


def _wave_size(text: bytes, vendor: str) -> int:
    if vendor == "amd":
        declarations = text.rfind(b"\n}\n") + 1
        return 32 if _WAVE32_TRIPLE.search(text, 0, 1024) or _WAVE32_HINT.search(text, declarations) else 64
    return 64 if vendor == "metax" else 32


def _normalise(text: bytes) -> bytes:
    def plain_group(group: re.Match[bytes]) -> bytes:
        return b"\n%s nounwind %s }" % (group[1], b" ".join(_KEPT_ATTRIBUTE.findall(group[2])))

    text = _ATTRIBUTE_GROUP.sub(plain_group, _FLOAT.sub(b" 0.0", text))
    return _VENDOR_KERNEL.sub(rb"\n\1spir_kernel ", text)


def _metadata_first(text: bytes) -> bytes:
    """Parses in 60% of the time: each `!dbg` that refers forward needs a placeholder otherwise."""
    code, metadata = text.find(b"\ndefine "), text.rfind(b"\n!llvm.dbg.cu ")
    return b"".join((text[:code], text[metadata:], text[code:metadata])) if 0 < code < metadata else text


def _parse(text: bytes, wave_size: int) -> _analysis.Summary:
    with contextlib.suppress(ValueError):
        return _analysis.summarize(_metadata_first(text), wave_size)
    text = _normalise(text)
    with contextlib.suppress(ValueError):
        return _analysis.summarize(_metadata_first(text), wave_size)
    try:
        # In the file's own order, for the line number.
        return _analysis.summarize(text, wave_size)
    except ValueError as error:
        line = re.match(r"line (\d+):", str(error))
        at_end = line and int(line[1]) > text.rstrip().count(b"\n")
        if at_end or re.search(r"undefined (?:metadata|value '@)", str(error)):
            raise UnreadableIR(f"it is cut short ({error})") from None
        raise UnreadableIR(f"LLVM 22 cannot parse it ({error})") from None


def read(llir: str | bytes) -> Module:
    text = llir.encode("utf-8", "surrogateescape") if isinstance(llir, str) else llir
    check_size(len(text))
    vendor = _vendor(text)
    module = Module(_parse(text, _wave_size(text, vendor)), vendor)
    if not module.functions:
        raise UnreadableIR("it defines no function: is it cut short?")
    # LLVM lets this pass, and it is all that shows of a cut in a file with no line information.
    group = _DEFINITION_ATTRIBUTES.search(text)
    if group and text.rfind(b"attributes %s " % group[1]) < 0:
        raise UnreadableIR(f"it is cut short (attributes {group[1].decode()} are missing)")
    return module
