"""What the repair costs kernels that spend their time computing, beside stock on the installed Triton."""

import statistics
import sys

import support

from . import tables

_COLUMNS = {
    "Barriers": "barriers",
    "In the main loop": "loop_barriers",
    "Early loads": "early_loads",
    "Workgroups a unit": "occupancy",
}
_GOALS = {
    "instructions": "Instructions executed: at most 1.10, and 1.30 for a masked f16 add",
    "barriers": "Barriers in the main loop: no more, unless it releases or acquires",
    "pipelining": "Pipelining: never lost",
    "vector widths": "Vector widths: never lost",
    "occupancy": "Workgroups that fit a compute unit: never fewer",
    "fully repaired": "No warning and no fallback",
}


def report(names=(), arch=None):
    import workloads
    from triton_hcu_fix.sim.internal import DEFAULT_ARCH, target

    for name in set(names) - set(workloads.WORKLOADS):
        sys.exit(f"there is no workload {name!r}: choose from {', '.join(workloads.WORKLOADS)}")
    arch = target(arch or DEFAULT_ARCH).arch
    costs = {name: workloads.compare(name, arch) for name in names or workloads.WORKLOADS}
    missed = {name: workloads.misses(name, *pair) for name, pair in costs.items()}
    tables.show(
        f"Executor counts with no waiting, stock → repaired ({support.installed_triton()}, {arch})",
        ["Kernel", "Stock", "Instructions", "Ratio", *_COLUMNS, "Narrower at", "Misses"],
        [
            [name, *_cells(*pair), *map(", ".join, (workloads.narrower(*pair), missed[name]))]
            for name, pair in costs.items()
        ],
    )
    tables.show(
        "Goals",
        ["Measure, repaired against stock", "Kernels that miss it"],
        [[text, sum(goal in each for each in missed.values())] for goal, text in _GOALS.items()],
    )
    ran = {name: pair for name, pair in costs.items() if all(cost.instructions for cost in pair)}
    right = {name: pair for name, pair in ran.items() if all(cost.outcome == "ok" for cost in pair)}
    print(
        f"\nBoth builds are right on {len(right)} of {len(costs)} kernels{_ratios(right)}. The goal is 1.00."
    )
    # On Hygon's memory model, stock can be wrong in any kernel that publishes a tile.
    print(f"Both finish, with no waiting, on {len(ran)}{_ratios(ran)}.")
    if failed := [name for name, (_, repaired) in costs.items() if repaired.outcome != "ok"]:
        sys.exit(f"the repaired build fails: {', '.join(failed)}")


def _ratios(costs):
    if not costs:
        return ""
    ratios = {name: repaired.instructions / stock.instructions for name, (stock, repaired) in costs.items()}
    mean, worst = statistics.geometric_mean(ratios.values()), max(ratios, key=ratios.get)
    return f": the ratio is {mean:.3f} in the geometric mean, and {ratios[worst]:.2f} at worst ({worst})"


def _cells(stock, repaired):
    """Where stock is wrong on some schedule, the ratio stands in brackets and sets no goal."""

    def change(field):
        old, new = getattr(stock, field), getattr(repaired, field)
        return f"{old:,}" if old == new else f"{old:,} → {new:,}"

    if not (stock.instructions and repaired.instructions):
        return [stock.outcome, "", "", *[""] * len(_COLUMNS)]
    ratio = f"{repaired.instructions / stock.instructions:.2f}"
    ratio = ratio if stock.outcome == "ok" else f"({ratio})"
    return [stock.outcome, change("instructions"), ratio, *map(change, _COLUMNS.values())]
