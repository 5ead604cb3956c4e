"""Prints what the repair costs, beside stock Triton 3.6.0 and 3.9.0, and redraws the README's chart."""

import argparse
import sys
from pathlib import Path

import pytest
import support
from triton_hcu_fix._support.errors import InputError

from . import chart, compiling, counts, device, nesting, overheads, trips, workloads


def main():
    def trips_and_chart():
        drawing = chart.draw(trips.report())
        options.chart.parent.mkdir(parents=True, exist_ok=True)
        options.chart.write_text(drawing)
        print(f"\nThe chart is in {options.chart}.")

    parts = {
        "trips": trips_and_chart,
        "counts": counts.report,
        "workloads": lambda: workloads.report(options.kernel, options.arch),
        "resources": compiling.report_resources,
        "compile": compiling.report_times,
        "nesting": nesting.report,
        "overheads": overheads.report,
        "device": device.report,
    }
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--chart", type=Path, default=support.ROOT / "docs/img/wait-cost.svg", metavar="SVG")
    parser.add_argument("--kernel", action="append", default=[], metavar="NAME", help="only this workload")
    parser.add_argument("--arch", metavar="CHIP", help="the workloads' chip (default: as for `repro`)")
    options = parser.parse_args()
    for name in set(options.parts) - set(parts):
        parser.error(f"there is no part {name!r}: choose from {', '.join(parts)}")
    for name in options.parts or parts:
        try:
            parts[name]()
        except (pytest.skip.Exception, pytest.fail.Exception) as missing:
            sys.exit(f"cannot measure {name}: {missing.msg}")
        except InputError as error:
            sys.exit(f"cannot measure {name}: {error}")


if __name__ == "__main__":
    main()
