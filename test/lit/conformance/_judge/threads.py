"""Finds the addresses of a kernel's atomics in LLVM IR, by following each thread through its arithmetic.

It serves a kernel whose addresses and branches depend on the thread id alone.
"""

import operator
import re

_ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    **dict.fromkeys(("lshr", "ashr"), operator.rshift),
    **dict.fromkeys(("udiv", "sdiv"), operator.floordiv),
    **dict.fromkeys(("urem", "srem"), operator.mod),
    **dict.fromkeys(("zext", "sext", "freeze"), lambda value: value),
    "select": lambda condition, yes, no: yes if condition else no,
    "getelementptr": operator.add,
}
_INSTRUCTION = re.compile(r"\s+(?:(%\S+) = )?(?:tail )?(\w+) (.*?)(?:, align .*|, !.*)?$")
_OPERAND = re.compile(r"(?<= )(%[\w.]+|-?\d+|true|false)(?=,| |$)")
_THREAD_ID = re.compile(r"\.(?:thread\.id|workitem\.id|tid)\.x\(")


class Unknown(Exception):
    """An address or a branch depends on something else."""


def updated_cells(llir, threads):
    """The index into the kernel's first argument, an array of i32, of each `atomicrmw` of each thread."""
    body = re.search(r"^define .*?(%[\w.]+)[,)].*\n((?:.*\n)*?)\}", llir, re.MULTILINE)
    lines = body[2].splitlines()
    if "atomicrmw" not in body[2]:
        raise Unknown("it has no `atomicrmw`")
    return sorted(cell for thread in range(threads) for cell in _follow(lines, body[1], thread))


def _follow(lines, array, thread):
    values, label = {array: 0, "true": 1, "false": 0}, None
    for line in lines:
        if label:
            label = None if line.startswith(f"{label[1:]}:") else label
            continue
        if not (instruction := _INSTRUCTION.match(line)):
            continue
        result, name, rest = instruction.groups()
        words = _OPERAND.findall(f" {rest}")
        operands = [values.get(word) if word[0] in "%tf" else int(word) for word in words]
        if name == "ret":
            return
        if name == "atomicrmw" or (name == "br" and len(words) > 1):
            if operands[0] is None:
                raise Unknown(f"this depends on more than the thread id: {line.strip()}")
            if name == "atomicrmw":
                yield operands[0]
        if name == "br":
            label = words[0] if len(words) == 1 else words[1 if operands[0] else 2]
        elif _THREAD_ID.search(rest):
            values[result] = thread
        elif None in operands or (name == "getelementptr" and not re.match(r"(\w+ )*i32,", rest)):
            continue
        elif name == "icmp":
            values[result] = getattr(operator, re.search(r"(eq|ne|[lg][te]) ", rest)[1])(*operands)
        elif name in _ARITHMETIC:
            values[result] = _ARITHMETIC[name](*operands)
    raise Unknown("a branch goes backwards")
