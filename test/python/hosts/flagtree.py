"""Builds a look-alike of a FlagTree installation from links to stock Triton and the files in stand_ins/."""

import importlib.util
import json
import os
from pathlib import Path

import support

HERE = Path(__file__).parent
_STAND_INS = HERE / "stand_ins"
_TOOLS = {"hcu": "llvm18", "metax": "mlir19"}


def install(folder, host, name=None):
    """Returns the environment in which `import triton` finds the stand-in, under `name` if given."""
    name = name or host
    stock = Path(importlib.util.find_spec("triton").origin).parent
    backends = folder / "triton" / "backends"
    package = backends / name
    package.mkdir(parents=True)
    _link(backends.parent, [path for path in stock.iterdir() if path.name not in ("backends", "__pycache__")])
    _link(
        backends, [stock / "backends/compiler.py", stock / "backends/driver.py", _STAND_INS / "older_llvm.py"]
    )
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


def search_path(*folders):
    paths = [*folders, HERE, HERE.parent, os.environ.get("PYTHONPATH")]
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
