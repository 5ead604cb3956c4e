"""What the repair costs, and how fast the tools are. docs/performance.md gives the commands and methods."""

import sys
from pathlib import Path

# The published kernels, and the way to compile without a GPU.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test" / "kit"))
