"""Loads a Python file that holds kernels: a case, or a script. Triton reads their source back from it."""

import itertools
import os
import stat
import sys
import types

from .errors import InputError

_numbers = itertools.count()


def read(path: str, most_mebibytes: int = 64) -> types.CodeType:
    """Compiles the file and runs none of it. Raises `InputError` for anything that is wrong with it."""
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):
            kind = "a pipe" if stat.S_ISFIFO(mode) else "not one"
            raise InputError(f"cannot run {path}: Triton reads kernels from a file, and this is {kind}")
        with open(path, "rb") as file:
            source = file.read((most_mebibytes << 20) + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(source) > most_mebibytes << 20:
        raise InputError(f"{path} may be at most {most_mebibytes} MiB")
    try:
        return compile(source, os.path.abspath(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python: {str(error) or 'it is nested too deeply'}") from None


def execute(code: types.CodeType, name: str | None = None) -> types.ModuleType:
    """Runs what `read` returned as a new module. Whatever it raises is the caller's to explain."""
    # Not the file's stem, which may be a real module's name or another file's.
    module = types.ModuleType(name or f"hcu_fix_kernel_file_{next(_numbers)}")
    module.__file__ = code.co_filename
    sys.modules[module.__name__] = module
    exec(code, vars(module))
    return module
