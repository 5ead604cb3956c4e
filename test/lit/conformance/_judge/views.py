"""What FileCheck reads of a compiled kernel."""

import re

from triton_hcu_fix._analysis import Kind
from triton_hcu_fix._audit import RULES, UnreadableIR, judge_ir
from triton_hcu_fix._audit.readers import llvm_ir

from . import threads


def add(report, asm, host):
    report.views.update(llir=asm["llir"], assembly=asm["amdgcn"] if host.target.amdgpu else "")
    try:
        module = llvm_ir.read(asm["llir"])
        if module.vendor == "unknown":
            raise UnreadableIR("its intrinsics are those of no known vendor")
    except UnreadableIR as error:
        report.unjudged.update(dict.fromkeys(("%audit", "%effects"), f"the LLVM IR is unreadable: {error}"))
        return
    effects = _effects(module, module.kernels[0], asm["llir"])
    report.views["effects"] = "".join(f"{line}\n" for line in effects)

    judgement = judge_ir(
        asm["llir"],
        ttir=asm.get("ttir"),
        assembly=report.views["assembly"],
        promotes_acquire_polls=host.name == "ppu",
    )
    found = {each.rule: each.problem for each in judgement.findings}
    report.views["audit"] = "".join(f"{rule}: {found.get(rule, 'clear')}\n" for rule in RULES)
    for gap in judgement.gaps:
        rules = set(gap.rules) - {each.rule for each in judgement.findings}
        report.unjudged.update({f"{rule}: clear": f"the kernel has {gap.reason}" for rule in rules})


def add_cells(report, llir, count):
    try:
        report.views["cells"] = " ".join(map(str, threads.updated_cells(llir, count))) + "\n"
    except threads.Unknown as error:
        report.unjudged["%cells"] = str(error)


def _effects(module, function, llir, is_repeated=False):
    """Lines such as "atomic, acquire, in a loop". A callee's follow its call, and share its loops."""
    repeated = {block for loop in function.loops for block in loop.blocks}
    is_reading = False
    for block in _in_order(function):
        in_a_loop = is_repeated or block in repeated
        for effect in function.effects_by_block[block]:
            if effect.kind is Kind.CALL:
                callee = module.functions[effect.callee]
                yield f"call, {'convergent' if _is_convergent(callee.facts.name, llir) else 'may be copied'}"
                yield from _effects(module, callee, llir, in_a_loop)
                continue
            is_reading = effect.kind is Kind.SHARED_LOAD or (is_reading and effect.kind is not Kind.BARRIER)
            traits = {
                "no barrier since a shared load": is_reading and effect.kind is Kind.SHARED_STORE,
                "volatile": effect.is_fresh and effect.kind is Kind.LOAD,
                "acquire": effect.acquires,
                "release": effect.releases,
                "in a loop": in_a_loop,
            }
            space = "global " * (effect.kind in (Kind.LOAD, Kind.STORE))
            kind = space + effect.kind.name.lower().replace("_", " ")
            yield ", ".join([kind, *(name for name, has in traits.items() if has)])


def _is_convergent(name, llir):
    """Or as good: its definition or its call forbids copies of the call, or it is always inlined."""
    groups = re.findall(rf'@"?{re.escape(name)}"?\(.*\).* (#\d+)\b', llir)
    wanted = r"\b(convergent|noduplicate|alwaysinline)\b"
    return any(re.search(rf"\nattributes {group} = .*{wanted}", llir) for group in groups)


def _in_order(function):
    """The blocks, each after those that lead to it, and a loop's before those that follow it."""

    def depth(block):
        return sum(block in loop.blocks for loop in function.loops)

    finished, seen = [], set()

    def visit(block):
        seen.add(block)
        for successor in sorted(function.blocks[block].successors, key=depth):
            if successor not in seen:
                visit(successor)
        finished.append(block)

    visit(0)
    return finished[::-1]
