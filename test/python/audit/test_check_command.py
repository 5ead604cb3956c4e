"""`triton-hcu-fix check -- COMMAND`."""

import json
import os
import sys

import pytest
import support

pytestmark = pytest.mark.one_triton

COMPILE = "import support; print('noise'); support.compile_case('cas_mutex_tile_update')"


def check(code, *options, **env):
    command = ["check", "--format", "json", "--", sys.executable, *options, "-c", code]
    return support.cli(*command, env={"TRITON_HCU_FIX": "0", **env})


def rules(done):
    return [each["rule"] for each in json.loads(done.stdout)]


def test_a_warm_cache_gives_only_what_the_command_used(stock_files):
    stock_files("volatile_i64_relay")
    cached = stock_files("cas_mutex_tile_update")[".llir"]
    before = cached.stat().st_mtime_ns
    done = check(COMPILE)
    assert [each["artifact"] for each in json.loads(done.stdout)] == [str(cached)]
    assert (done.returncode, done.stderr, cached.stat().st_mtime_ns) == (1, "noise\n", before)


def test_a_kernel_of_the_command_can_be_excluded(stock_files):
    folder = stock_files("cas_mutex_tile_update")[".llir"].parent.name
    done = support.cli(
        "check", "--exclude", folder, "--", sys.executable, "-c", COMPILE, env={"TRITON_HCU_FIX": "0"}
    )
    assert done.returncode == 2 and "nothing to audit" in done.stderr


def test_a_private_cache_that_is_gone_by_the_end():
    code = f"""
import os, tempfile
with tempfile.TemporaryDirectory() as os.environ["TRITON_CACHE_DIR"]:
    {COMPILE}
    support.compile_case("cas_mutex_tile_update", num_warps=1)
"""
    assert rules(check(code)) == ["irreducible-loop"] * 2


def test_a_cache_of_binaries_only(tmp_path):
    env = {"TRITON_CACHE_DIR": str(tmp_path), "TRITON_STORE_BINARY_ONLY": "1"}
    support.python("-c", COMPILE, env={"TRITON_HCU_FIX": "0", **env}, check=True)
    assert not list(tmp_path.rglob("*.llir"))
    assert rules(check(COMPILE, **env)) == ["irreducible-loop"]


def test_the_users_cache_manager_still_runs(tmp_path):
    (tmp_path / "own_manager.py").write_text(
        "from triton.runtime.cache import FileCacheManager\n"
        "class Own(FileCacheManager):\n"
        "    def get_group(self, name):\n"
        "        print('own manager')\n"
        "        return super().get_group(name)\n"
    )
    code = f"import sys; sys.path.append({str(tmp_path)!r}); {COMPILE}"
    done = check(code, TRITON_CACHE_MANAGER="own_manager:Own")
    assert rules(done) == ["irreducible-loop"] and "own manager" in done.stderr


def test_a_python_that_lacks_this_package(tmp_path, stock_files):
    import numpy
    import triton

    # With -S no .pth file runs, and only these packages can be found.
    site = os.path.dirname(os.path.dirname(numpy.__file__))
    for name in os.listdir(site):
        if "hcu_fix" not in name and name != "triton":
            (tmp_path / name).symlink_to(os.path.join(site, name))
    (tmp_path / "triton").symlink_to(os.path.dirname(triton.__file__))
    code = f"""
import sys
sys.path.append({str(tmp_path)!r})
import triton
from triton.backends.compiler import GPUTarget
triton.compile({str(stock_files("cas_mutex_tile_update")[".ttir"])!r}, target=GPUTarget("hip", "gfx90a", 64))
assert sys.modules["triton_hcu_fix"].__file__ is None
"""
    done = check(code, "-S")
    assert rules(done) == ["irreducible-loop"] and "exited" not in done.stderr, done.stderr


@pytest.mark.parametrize("status", [0, 3])
def test_a_repaired_command_passes_unless_it_fails(status):
    done = check(f"{COMPILE}; raise SystemExit({status})", TRITON_HCU_FIX="1")
    assert (rules(done), done.returncode) == ([], int(bool(status)))
    assert ("exited with status 3" in done.stderr) == bool(status)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["true"], "compiled no kernel"),
        (["false"], "exited with status 1"),
        (["no-such-program"], "cannot run"),
    ],
)
def test_a_command_that_compiles_nothing(command, cause):
    done = support.cli("check", "--", *command)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and cause in done.stderr
