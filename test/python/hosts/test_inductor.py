"""How the plugin gets into Inductor and its workers. test/python/serving has what it does there."""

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


@pytest.mark.full
def test_a_real_compile_worker_repairs_under_the_parents_settings():
    environment = {"PYTHONPATH": flagtree.search_path(), "TRITON_BACKENDS_IN_TREE": "1"}
    done = support.python(flagtree.HERE / "inductor_child.py", env=environment)
    assert done.returncode == 0, done.stderr
    as_started, as_sent = json.loads(done.stdout)
    assert "elect-leader" in as_started and "bound-waits" not in as_started and "bound-waits" in as_sent


def test_inductor_may_be_what_imports_triton_and_so_the_entry_point():
    code = (
        "from torch._inductor.codecache import FxGraphHashDetails as Details; import torch._inductor.graph;"
        "print(Details(None, [], {}, []).triton_hcu_fix)"
    )
    path = flagtree.search_path(Path(triton_hcu_fix.__file__).parents[1], sysconfig.get_path("purelib"))
    done = support.python("-S", "-c", code, env={"PYTHONPATH": path})
    assert done.stdout.startswith(cache_key.code_digest()), done.stderr
    assert "triton-hcu-fix" not in done.stderr
