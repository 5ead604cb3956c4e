"""What the repair costs. `python -m bench` prints it all; docs/performance.md gives the methods."""

import sys
from pathlib import Path

# The published kernels, and the way to compile without a GPU.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test" / "kit"))
