"""torch.compile: its cache, which bundles Triton's binaries, and its compile workers."""

import importlib.util
import json
import sysconfig
from pathlib import Path

import flagtree
import pytest
import support
import triton_hcu_fix
from triton_hcu_fix._plugin import cache_key

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="torch is not installed")


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    environment = {
        "PYTHONPATH": flagtree.search_path(),
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path_factory.mktemp("inductor")),
        "TRITON_BACKENDS_IN_TREE": "1",
    }
    done = support.python(flagtree.HERE / "inductor_child.py", env=environment)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_graph_cached_before_the_install_is_not_served(seen):
    assert seen["cache"][:4] == ["miss", "hit", "miss", "hit"]


def test_other_settings_miss_the_cache_and_stock_finds_its_own_again(seen):
    assert seen["cache"][4:] == ["miss", "miss", "miss", "miss", "hit"]


def test_a_compile_worker_repairs(seen):
    assert "elect-leader" in seen["worker"]


def test_inductor_may_be_what_imports_triton_and_so_the_entry_point():
    code = (
        "from torch._inductor.codecache import FxGraphHashDetails as Details; import torch._inductor.graph;"
        "print(Details(None, [], {}, []).triton_hcu_fix)"
    )
    path = flagtree.search_path(Path(triton_hcu_fix.__file__).parents[1], sysconfig.get_path("purelib"))
    done = support.python("-S", "-c", code, env={"PYTHONPATH": path})
    assert done.stdout.startswith(cache_key.code_digest()), done.stderr
    assert "triton-hcu-fix" not in done.stderr
