"""The wheel and the sdist, as pip installs and removes them. The C++ is not compiled again for this."""

import email
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import flagtree
import pytest
import support
import triton_hcu_fix

EXTENSIONS = sorted(Path(triton_hcu_fix.__file__).parent.glob("*.so"))
BUILD = """
import sys, scikit_build_core.build as backend
backend.build_{}(sys.argv[1], {{"cmake.define.HCU_FIX_MODULES": ""}})
"""
IS_REPAIRED = "import program; print(bool(program.repairs(arch='gfx936')))"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def pip(python, *arguments):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    run(sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check", *arguments, env=clean)


def files(folder):
    return {path for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-c", BUILD.format("sdist"), folder, cwd=support.ROOT)
    (archive,) = folder.glob("*.tar.gz")
    with tarfile.open(archive) as opened:
        opened.extractall(folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    return folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture(scope="module")
def wheel(sdist):
    """Built from the sdist, so that what the sdist lacks shows."""
    path = {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    run(sys.executable, "-c", BUILD.format("wheel"), sdist.parent, cwd=sdist, env=os.environ | path)
    return next(sdist.parent.glob("*.whl"))


@pytest.fixture
def bare_python(tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    return tmp_path / "venv/bin/python"


def test_the_sdist_has_every_source_and_no_binary(sdist):
    for folder in ("third_party", "csrc", "cmake"):
        expected = {path.relative_to(support.ROOT) for path in files(support.ROOT / folder)}
        assert {path.relative_to(sdist) for path in files(sdist / folder)} == expected
    assert not list(sdist.rglob("*.so")) and not (sdist / ".deps").exists()


def test_the_wheel_neither_requires_nor_overwrites_triton(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = email.message_from_bytes(archive.read(next(n for n in names if n.endswith("/METADATA"))))
    assert all(name.startswith("triton_hcu_fix") for name in names)
    assert [need for need in metadata.get_all("Requires-Dist") if "extra ==" not in need] == ["numpy>=1.21"]
    assert metadata["Version"] == triton_hcu_fix.__version__


def test_install_activates_and_uninstall_leaves_nothing(wheel, bare_python):
    root = bare_python.parents[1]
    before, folders_before = files(root), set(root.rglob("*"))
    pip(bare_python, "install", "--no-index", "--no-deps", wheel)
    loaded = run(bare_python, "-I", "-c", "import sys; print(*sorted(sys.modules))").stdout.split()
    assert "triton_hcu_fix._plugin.hook" in loaded
    assert run(root / "bin/triton-hcu-fix", "--version").stdout.split()[-1] == triton_hcu_fix.__version__
    pip(bare_python, "uninstall", "--yes", "triton-hcu-fix")
    assert files(root) == before
    assert set(root.rglob("*")) <= folders_before


def test_a_target_folder_works_under_flagtrees_filter(wheel, bare_python, stand_in, tmp_path):
    target, theirs = tmp_path / "target", tmp_path / "theirs"
    pip(bare_python, "install", "--no-index", "--no-deps", "--target", target, wheel)
    for extension in EXTENSIONS:
        shutil.copy(extension, target / "triton_hcu_fix")
    theirs.mkdir()
    (theirs / "sitecustomize.py").write_text("print('the user has one too')")

    host = stand_in("hcu")
    host["PYTHONPATH"] = flagtree.search_path(
        target, theirs, host["PYTHONPATH"], sysconfig.get_path("purelib")
    )
    done = run(bare_python, "-c", IS_REPAIRED, env=os.environ | host)
    assert (done.stdout, done.stderr) == ("the user has one too\nTrue\n", "")


@pytest.mark.skipif(not shutil.which("nm"), reason="binutils is not installed")
@pytest.mark.parametrize("extension", EXTENSIONS, ids=lambda path: path.name.partition(".")[0])
def test_an_extension_exports_nothing_of_llvm(extension):
    """The host has another LLVM in the same process."""
    exported = run("nm", "--dynamic", "--defined-only", "--demangle", extension).stdout
    assert f"PyInit_{extension.name.partition('.')[0]}" in exported
    assert "llvm::" not in exported and "mlir::" not in exported


@pytest.mark.parametrize("version, message", [("3.9", "from 3.10 on, not '3.9'"), ("3.99", "no Python 3.99")])
def test_build_wheels_refuses_a_python_it_cannot_use(version, message):
    done = subprocess.run([support.ROOT / "scripts/build-wheels", version], capture_output=True, text=True)
    assert done.returncode == 2 and message in done.stderr
