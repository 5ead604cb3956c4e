"""A Triton cache manager that keeps a copy of every kernel that a process compiles or finds cached.

`check -- COMMAND` names it in TRITON_CACHE_MANAGER. It runs in the command's Python, which may not have
this package, so it imports nothing from it.
"""

import hashlib
import importlib
import os
import shutil
import tempfile
from typing import Any

_KEPT = (".llir", ".source", ".ttir", ".ttgir", ".amdgcn", ".json")

_manager = os.environ.get("_TRITON_HCU_FIX_CACHE_MANAGER") or "triton.runtime.cache:FileCacheManager"
_module, _, _name = _manager.partition(":")
_Base: Any = getattr(importlib.import_module(_module), _name)


def _record(group: dict[str, str]) -> None:
    """Copies, because the command may delete its cache before it ends."""
    root = os.environ.get("_TRITON_HCU_FIX_RECORD", "")
    origin = next((os.path.abspath(path) for name, path in group.items() if name.endswith(".llir")), None)
    if origin is None or not os.path.isdir(root):
        return
    # The name of a cache entry is its key, so one kernel in two caches is recorded once.
    key = hashlib.sha256(os.fsencode(os.path.join(*origin.split(os.sep)[-2:]))).hexdigest()
    entry = os.path.join(root, "kernels", key)
    if os.path.exists(entry):
        return
    staged = tempfile.mkdtemp(dir=root)
    for name, path in group.items():
        if name.endswith(_KEPT):
            shutil.copyfile(path, os.path.join(staged, name))
    with open(os.path.join(staged, "origin"), "wb") as note:
        note.write(os.fsencode(os.path.dirname(origin)))
    try:
        os.rename(staged, entry)
    except OSError:
        if not os.path.exists(entry):  # Else another process of the command was quicker.
            raise


class Recorder(_Base):  # type: ignore[misc]
    def get_group(self, filename: str) -> dict[str, str] | None:
        group: dict[str, str] | None = super().get_group(filename)
        # An entry with only its binary cannot be audited. Calling it a miss has it compiled again.
        if not group or not any(name.endswith(".llir") for name in group):
            return None
        _record(group)
        return group

    def put_group(self, filename: str, group: dict[str, str]) -> Any:
        _record(group)
        return super().put_group(filename, group)
