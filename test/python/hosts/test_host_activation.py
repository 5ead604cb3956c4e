"""The plugin is active however Python and Triton were started, and never breaks `import triton`."""

import shutil
import sysconfig
import textwrap
from pathlib import Path

import flagtree
import pytest
import support
import triton_hcu_fix

PACKAGE = Path(triton_hcu_fix.__file__).parent
SITE_PACKAGES = sysconfig.get_path("purelib")
REPAIRS = "import program; print(program.repairs())"


def run(code, *flags, path=(), **variables):
    variables["PYTHONPATH"] = flagtree.search_path(*path)
    return support.python(*flags, "-c", textwrap.dedent(code), env=variables)


def assert_repaired(done):
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("['")


def test_the_entry_point_is_enough():
    assert_repaired(run(REPAIRS, "-S", path=[PACKAGE.parent, SITE_PACKAGES]))


def test_the_start_up_hook_is_enough():
    assert_repaired(run(REPAIRS, TRITON_BACKENDS_IN_TREE="1"))


def test_with_neither_it_takes_an_import_which_may_come_last():
    code = "import program; assert not program.repairs(); import triton_hcu_fix; print(program.repairs())"
    assert_repaired(run(code, "-S", path=[PACKAGE.parent, SITE_PACKAGES], TRITON_BACKENDS_IN_TREE="1"))


@pytest.mark.parametrize(
    "first",
    [
        "import triton.backends.amd.compiler",
        "import importlib.util as u; u.find_spec('triton')",
        "import importlib, triton; importlib.reload(triton)",
    ],
)
def test_any_import_may_come_first(first):
    assert_repaired(run(f"{first}; {REPAIRS}", TRITON_BACKENDS_IN_TREE="1"))


def test_the_entry_points_own_module_may_come_first():
    assert_repaired(run(f"import triton_hcu_fix._plugin.entry_point.compiler; {REPAIRS}"))


def test_a_spawned_process_is_repaired():
    code = """
        import program, multiprocessing
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(program.repairs))
    """
    assert_repaired(run(code, TRITON_BACKENDS_IN_TREE="1"))


def test_start_up_loads_three_small_modules_and_triton_no_native_code():
    code = """
        import sys
        ours = lambda: sorted(name.partition(".")[2] for name in sys.modules if "triton_hcu_fix" in name)
        assert ours() == ["", "_plugin", "_plugin.hook"], ours()
        import triton
        assert not {"_passes", "_analysis", "_executor", "_repair", "_audit"} & set(ours()), ours()
        assert type(triton.__spec__.loader).__name__ == type(triton.__loader__).__name__ == "SourceFileLoader"
    """
    done = run(code)
    assert (done.returncode, done.stderr) == (0, "")
    # `site` has imported `os` by the time that it reads a .pth file.
    code = "import os, sys; old = len(sys.modules); import triton_hcu_fix; print(len(sys.modules) - old)"
    bare = run(code, "-S", path=[PACKAGE.parent])
    assert bare.stdout == "3\n"


def test_the_inert_backend_answers_all_that_flagtree_asks():
    import triton

    inert = triton.backends.backends["hcu_fix"]
    target = support.gpu_target("gfx90a")
    assert inert.compiler.supports_target(target) is inert.driver.is_active() is False
    assert inert.compiler.route_target(target, None) is inert.compiler.get_language_extension() is None


def test_pytest_does_not_complain_of_the_early_import(tmp_path):
    (tmp_path / "test_it.py").write_text("def test_it(request): assert request.config.pluginmanager")
    done = support.python("-m", "pytest", "-q", "-Werror::pytest.PytestAssertRewriteWarning", cwd=tmp_path)
    assert done.returncode == 0, done.stdout


OLD_TRITON = """
    from .backends.compiler import BaseBackend

    class HIPBackend(BaseBackend):
        __module__ = "triton.backends.hcu.compiler"

        def add_stages(self, stages, options):
            stages.update(ttgir=lambda *_: "stock", llir=lambda *_: "stock")

    def compile():
        backend, stages = HIPBackend(), {}
        backend.hash()
        backend.add_stages(stages, None)
        return stages["llir"](None, {})
"""
OLD_BASE = """
    class BaseBackend:
        class target:
            arch = "gfx928"

        def hash(self): return ""
        def add_stages(self, stages, options): ...
"""


@pytest.fixture(params=["3.0.0", "3.6.0+hcu", "2.1.0"])
def old_triton(request, tmp_path):
    """Hosts that lack the bindings that we need, whatever their number. 2.1 has no backend classes at all."""
    (tmp_path / "triton" / "backends").mkdir(parents=True)
    (tmp_path / "triton/backends/compiler.py").write_text(textwrap.dedent(OLD_BASE))
    body = "def compile(): return 'stock'" if request.param == "2.1.0" else textwrap.dedent(OLD_TRITON)
    (tmp_path / "triton/__init__.py").write_text(f"__version__ = {request.param!r}\n{body}")
    return request.param, [tmp_path]


def test_an_old_triton_gets_one_warning_and_compiles_as_stock(old_triton):
    version, path = old_triton
    done = run("import triton; print(triton.compile(), triton.compile())", "-Walways", path=path)
    assert (done.returncode, done.stdout) == (0, "stock stock\n")
    assert (
        done.stderr.count(f"triton-hcu-fix: Triton {version}")
        == done.stderr.count("nothing is repaired")
        == 1
    )
    assert run("import triton; triton.compile()", path=path, TRITON_HCU_FIX="0").stderr == ""


def test_an_old_triton_imports_under_strict_but_does_not_compile(old_triton):
    version, path = old_triton
    code = "import triton; print('imported'); triton.compile()"
    done = run(code, "-Werror", path=path, TRITON_HCU_FIX="strict")
    assert (done.returncode, done.stdout) == (1, "imported\n")
    assert f"RepairError: triton-hcu-fix: Triton {version}" in done.stderr


def test_a_newer_triton_gets_one_warning_and_the_repair(fresh, monkeypatch):
    monkeypatch.setattr("triton.__version__", "4.0.0")
    with pytest.warns(RuntimeWarning, match="Triton 4.0.0 is unknown") as caught:
        assert support.compile_case("volatile_i64_relay").metadata.hcu_fix["repairs"]
        assert support.compile_case("work_queue_scalar_items").metadata.hcu_fix["repairs"]
    assert sum(issubclass(each.category, RuntimeWarning) for each in caught) == 1
    with support.environment(TRITON_HCU_FIX="strict"), pytest.raises(RuntimeError, match="is unknown"):
        support.compile_case("volatile_i64_relay")


@pytest.fixture
def package_copy(tmp_path):
    copy = tmp_path / "site" / "triton_hcu_fix"
    shutil.copytree(PACKAGE, copy)
    return copy


def test_passes_that_do_not_load_give_one_warning_and_spoil_no_cache(package_copy, fresh):
    (passes,) = package_copy.glob("_passes.*so")
    passes.write_bytes(b"not a library")
    code = "import program; print(program.repairs(), program.repairs(program.spin))"
    done = run(code, "-Walways:triton-hcu-fix", path=[package_copy.parent])
    assert (done.returncode, done.stdout) == (0, "None None\n")
    assert done.stderr.count("triton-hcu-fix:") == done.stderr.count("the native passes do not load") == 1

    strict = run(code, path=[package_copy.parent], TRITON_HCU_FIX="strict")
    assert "RepairError: triton-hcu-fix: the native passes do not load" in strict.stderr
    assert_repaired(run(REPAIRS))


def test_analyses_that_do_not_load_give_one_warning_and_the_repair(package_copy, fresh):
    next(package_copy.glob("_analysis.*so")).write_bytes(b"not a library")
    done = run(
        f"{REPAIRS}; program.repairs(program.spin)",
        "-Walways:triton-hcu-fix",
        path=[package_copy.parent],
    )
    assert done.returncode == 0 and done.stdout.startswith("['")
    assert done.stderr.count("triton-hcu-fix:") == done.stderr.count("repairs go unchecked") == 1


def test_a_damaged_package_says_so_and_lets_triton_import(package_copy):
    (package_copy / "_plugin/activation.py").write_text("not python")
    done = run("import triton; print('imported')", path=[package_copy.parent], TRITON_BACKENDS_IN_TREE="1")
    assert (done.returncode, done.stdout) == (0, "imported\n")
    assert "not active in triton" in done.stderr


def test_the_cache_key_follows_the_code_and_not_its_place(package_copy):
    def digest(folder):
        done = run("from triton_hcu_fix._plugin.cache_key import code_digest as d; print(d())", path=[folder])
        assert done.returncode == 0, done.stderr
        return done.stdout

    digests = [digest(package_copy.parent)]
    assert digests == [digest(PACKAGE.parent)]
    for pattern in ("_passes.*so", "_repair/__init__.py", "_hosts/adapters.py"):
        with next(package_copy.glob(pattern)).open("ab") as file:
            file.write(b"\n")
        digests.append(digest(package_copy.parent))
    assert len(set(digests)) == 4
