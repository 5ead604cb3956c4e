"""Builds a look-alike of a FlagTree installation from links to stock Triton and the files in stand_ins/."""

import importlib.util
import json
import os
from pathlib import Path

import support

HERE = Path(__file__).parent
_STAND_INS = HERE / "stand_ins"
_TOOLS = {"hcu": "llvm18", "metax": "mlir19"}
#: For the older hosts: the stock Triton inside, the backend's package, and the distribution's version.
_OLDER = {
    "old_hcu": ("3.2.0", "hcu", "3.0.0"),
    "old_metax": ("3.2.0", "metax", "3.0.0+metax"),
    "das": ("3.3.1", "amd", "3.3.0+das"),
}


def install(folder, host, name=None):
    """Returns the environment in which `import triton` finds the stand-in, under `name` if given."""
    if host in _OLDER:
        return _install_older(folder, host)
    name = name or host
    stock = Path(importlib.util.find_spec("triton").origin).parent
    backends = folder / "triton" / "backends"
    package = backends / name
    package.mkdir(parents=True)
    _link(backends.parent, [path for path in stock.iterdir() if path.name not in ("backends", "__pycache__")])
    _link(backends, [stock / "backends/compiler.py", stock / "backends/driver.py"])
    _link(backends, [_STAND_INS / f"{shared}.py" for shared in ("careless", "ir_text", "older_llvm")])
    _link(package, [*(_STAND_INS / host).glob("*.py"), _STAND_INS / "driver.py"])
    (backends / "__init__.py").symlink_to(_STAND_INS / "discovery.py")
    (backends / "FLAGTREE_BACKEND").write_text(name)
    (package / "__init__.py").touch()
    if host in _TOOLS:
        (backends / "tools").mkdir()
        _link(backends / "tools", [support.dependency(_TOOLS[host])])

    version = f"0.6.0+{name}3.6"
    record = folder / f"flagtree-{version}.dist-info"
    record.mkdir()
    (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: flagtree\nVersion: {version}\n")
    (record / "entry_points.txt").write_text(f"[triton.backends]\n{name} = triton.backends.{name}\n")
    (record / "top_level.txt").write_text("triton\n")
    return {
        "PYTHONPATH": search_path(folder),
        "TRITON_PTXAS_PATH": str(stock / "backends/nvidia/bin/ptxas"),
    }


def _install_older(folder, host):
    """These find their backends by folder. Hygon's are stock's own, under its names and numbers."""
    inside, name, version = _OLDER[host]
    stock = support.dependency(f"triton-{inside}") / "triton"
    backends = folder / "triton" / "backends"
    (backends / name).mkdir(parents=True)
    own = ("backends", "__pycache__", "__init__.py")
    _link(backends.parent, [path for path in stock.iterdir() if path.name not in own])
    numbered = (stock / "__init__.py").read_text().replace(inside, version.partition("+")[0])
    (backends.parent / "__init__.py").write_text(numbered)
    _link(backends, (stock / "backends").glob("*.py"))
    compiler = next((_STAND_INS / host).glob("compiler.py"), stock / "backends/amd/compiler.py")
    _link(backends / name, [compiler, stock / "backends/amd/lib", _STAND_INS / "driver.py"])
    (folder / f"triton-{version}.dist-info").mkdir()
    return {"PYTHONPATH": search_path(folder)}


def search_path(*folders):
    paths = [*folders, HERE, *support.IMPORT_PATH, os.environ.get("PYTHONPATH")]
    return os.pathsep.join(str(path) for path in paths if path)


def build(environment, target, stock=(), repaired=()):
    """Compiles cases in a child. Returns {"stock": {case: result}, "repaired": {...}}: see child.py."""
    request = json.dumps({"target": target, "stock": list(stock), "repaired": list(repaired)})
    done = support.python(HERE / "child.py", request, env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _link(folder, paths):
    for path in paths:
        (folder / path.name).symlink_to(path)
