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
    parser.add_argument("--shrink", action="store_true", help="stop at a failure, and make it small")
    options = parser.parse_args()
    try:
        campaign = Campaign(options.folder)
    except OSError as error:
        parser.error(f"cannot use {options.folder}: {error.strerror}")
    try:
        if smallest := campaign.run(options.kernels, options.seed, options.shrink):
            print(f"The smallest failure is {smallest}")
    except KeyboardInterrupt:
        return 130
    finally:
        print(campaign.summary())
    return 1 if campaign.failures() else 0


if __name__ == "__main__":
    sys.exit(main())
