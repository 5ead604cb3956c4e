"""The compilers that are compared, and how a measurement runs under each."""

import json
import shutil
import sys
from dataclasses import dataclass

import support


@dataclass(frozen=True)
class Build:
    name: str
    repaired: bool = False
    #: None is the installed one.
    triton: str | None = None

    def run(self, function, *arguments, env=None, timeout=900):
        """Calls `function` in a child process, since one process can hold only one Triton."""
        call = f"{function.__name__}(*{arguments!r})"
        code = (
            f"import sys; sys.path.insert(0, {str(support.ROOT)!r}); import json, triton_hcu_fix; "
            f"from {function.__module__} import {function.__name__}; print(json.dumps({call}))"
        )
        # `strict`, so that a kernel left as stock is never reported as repaired.
        env = {"TRITON_HCU_FIX": "strict" if self.repaired else "0", **(env or {})}
        child = support.python("-c", code, triton=self.triton, env=env, timeout=timeout)
        if child.returncode:
            sys.exit(f"{call} failed on {self.name}:\n{child.stderr}")
        return json.loads(child.stdout.splitlines()[-1])


STOCK = Build("Stock 3.6.0")
NEWEST = Build("Triton 3.9.0", triton="3.9.0")
REPAIRED = Build("Repaired 3.6.0", repaired=True)
BUILDS = (STOCK, NEWEST, REPAIRED)
#: Those on which compile time and the cost of being installed are measured.
TIMED_TRITONS = ("3.6.0", "3.3.1")


def without_linker():
    """The environment in which Triton 3.4 and older compile, though their wheels have no linker."""
    return {"TRITON_HIP_LLD_PATH": shutil.which("true")}
