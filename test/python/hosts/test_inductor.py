"""torch.compile: its cache, which bundles Triton's binaries, and its compile workers."""

import importlib.util
import json

import flagtree
import pytest
import support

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
    assert seen["cache"][4:] == ["miss", "miss", "miss", "hit"]


def test_a_compile_worker_repairs(seen):
    assert "elect-leader" in seen["worker"]
