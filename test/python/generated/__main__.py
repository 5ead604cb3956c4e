"""Runs generated kernels on the executor, stock and repaired. Exits 1 if a repaired one fails.

Run it again with the same FOLDER to go on. Kernels that had failed are then judged anew.
"""

import argparse
import os
import sys
from pathlib import Path

import support

from .campaign import Campaign


def _host(text):
    name, is_named, path = text.partition("=")
    if not is_named:
        if text == support.REFERENCE_TRITON and support.on_reference_triton():
            return f"triton {text}", ()
        name, path = f"triton {text}", str(support.ROOT / ".deps" / f"triton-{text}")
    folders = path.split(os.pathsep)
    if not any(Path(folder, "triton").is_dir() for folder in folders):
        raise argparse.ArgumentTypeError(f"there is no Triton in {path}")
    return name, folders


def main():
    parser = argparse.ArgumentParser(prog="python -m generated", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="gets the journal and each failing case")
    parser.add_argument(
        "--kernels", type=int, default=5000, metavar="N", help="how many distinct ones (5000)"
    )
    parser.add_argument("--stock", action="store_true", help="build stock even where it cannot matter")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="kernels judged at once (1)")
    parser.add_argument(
        "--host",
        dest="hosts",
        action="append",
        type=_host,
        metavar="H",
        help="a version of Triton that scripts/test installs, or NAME=PYTHONPATH for another build; "
        "may be repeated (default: the installed one)",
    )
    parser.add_argument(
        "--label", default="", metavar="TEXT", help="noted with each verdict, such as a commit"
    )
    parser.add_argument(
        "--shrink",
        nargs="?",
        const="",
        metavar="NAME",
        help="make this failure small, or the first; run no more",
    )
    options = parser.parse_args()
    if min(options.kernels, options.jobs) < 1:
        parser.error("--kernels and --jobs must be at least 1")
    try:
        campaign = Campaign(
            options.folder, dict(options.hosts or ()), options.jobs, options.label, options.stock
        )
    except OSError as error:
        parser.error(f"cannot use {options.folder}: {error.strerror}")
    try:
        if options.shrink is None:
            campaign.run(options.kernels, options.seed)
        elif names := [name for name in campaign.failures() if options.shrink in name]:
            print(f"The smallest such failure is {campaign.shrink(names[0])}")
        else:
            parser.error(f"{options.folder} has no such failure to shrink")
    except KeyboardInterrupt:
        return 130
    finally:
        print(campaign.summary())
    return 1 if campaign.failures() else 0


if __name__ == "__main__":
    sys.exit(main())
