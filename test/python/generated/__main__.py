"""Runs generated kernels on the executor, stock and repaired. Exits 1 if a repaired one fails.

Run it again with the same FOLDER to go on. Kernels that had failed are then judged anew.
"""

import argparse
import sys
from pathlib import Path

from .campaign import Campaign


def main():
    parser = argparse.ArgumentParser(prog="python -m generated", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="gets the journal and each failing case")
    parser.add_argument(
        "--kernels", type=int, default=5000, metavar="N", help="how many distinct ones (5000)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="kernels judged at once (1)")
    parser.add_argument("--shrink", action="store_true", help="at the end, make the first failure small")
    options = parser.parse_args()
    if min(options.kernels, options.jobs) < 1:
        parser.error("--kernels and --jobs must be at least 1")
    try:
        campaign = Campaign(options.folder, options.jobs)
    except OSError as error:
        parser.error(f"cannot use {options.folder}: {error.strerror}")
    try:
        campaign.run(options.kernels, options.seed)
        if options.shrink and campaign.failures():
            print(f"The smallest such failure is {campaign.shrink(campaign.failures()[0])}")
    except KeyboardInterrupt:
        return 130
    finally:
        print(campaign.summary())
    return 1 if campaign.failures() else 0


if __name__ == "__main__":
    sys.exit(main())
