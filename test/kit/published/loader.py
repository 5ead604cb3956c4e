"""Takes single kernels out of a package without importing it.

`import flag_gems` probes for a GPU and fails without one, and `import torch` takes seconds. So only the
statements that a kernel needs are run, unchanged and under their own file name and line numbers. The
autotuning and caching decorators around `triton.jit` are left off, since they too need a device.
"""

import ast
import functools
import importlib.util
import types
from pathlib import Path

import support


def flaggems(where):
    """The object at `file:name` in FlagGems, such as `ops/sort.py:sweep`."""
    file, name = where.split(":")
    return getattr(source(support.dependency("flaggems") / "flag_gems" / file), name)


def inductor(name):
    """A device function of `torch._inductor.runtime.triton_helpers`."""
    torch = Path(importlib.util.find_spec("torch").origin).parent
    return getattr(source(torch / "_inductor" / "runtime" / "triton_helpers.py"), name)


@functools.cache
def source(path):
    """A module for the file at `path`, which defines each name at its first use."""
    import triton
    import triton.language as tl
    from triton.language.extra import libdevice

    statements = dict(_bindings(ast.parse(path.read_text()).body))
    module = types.ModuleType(f"published.{path.stem}")
    # The packages find these four by probing the device.
    vars(module).update(triton=triton, tl=tl, tl_extra_shim=libdevice, libdevice=libdevice)

    def define(name):
        if name not in statements:
            raise AttributeError(f"{path} does not define {name}")
        statement = statements.pop(name)
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("flag_gems"):
            setattr(module, name, _imported(statement, name))
        else:
            if isinstance(statement, ast.FunctionDef):
                statement.decorator_list = list(filter(_needs_no_device, statement.decorator_list))
            for used in _free_names(statement):
                if used in statements:
                    getattr(module, used)
            exec(compile(ast.Module([statement], []), str(path), "exec"), vars(module))
        return vars(module)[name]

    module.__getattr__ = define
    return module


def _bindings(statements):
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name, statement
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            yield from ((alias.asname or alias.name, statement) for alias in statement.names)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            yield from ((name, statement) for name in _names(statement, ast.Store))


def _names(statement, context):
    nodes = ast.walk(statement)
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, context)}


def _free_names(statement):
    parameters = {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return sorted(_names(statement, ast.Load) - _names(statement, ast.Store) - parameters)


def _needs_no_device(decorator):
    return ast.unparse(decorator).startswith(("triton.jit", "tl.constexpr"))


def _imported(statement, name):
    original = next(alias.name for alias in statement.names if (alias.asname or alias.name) == name)
    parent = support.dependency("flaggems").joinpath(*statement.module.split("."))
    if (parent / f"{original}.py").exists():
        return source(parent / f"{original}.py")
    return getattr(source(parent / "__init__.py" if parent.is_dir() else parent.with_suffix(".py")), original)
