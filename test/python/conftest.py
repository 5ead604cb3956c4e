import os
import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def _private_triton_cache(request, tmp_path_factory):
    """One cache for the whole run, shared by xdist's workers, and none of the user's settings."""
    base = tmp_path_factory.getbasetemp()
    # Not told by the environment, which a pytest started by a worker inherits.
    shared = base.parent if hasattr(request.config, "workerinput") else base
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TRITON_HCU_FIX")]:
            patch.delenv(name)
        patch.setenv("TRITON_CACHE_DIR", str(shared / "triton-cache"))
        yield


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="add the exhaustive tests and every Triton")


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("HCU_FIX_TEST_FULL"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_configure(config):
    if config.getoption("--full"):
        os.environ["HCU_FIX_TEST_FULL"] = "1"  # For child processes too.
    config.addinivalue_line("markers", "full: too slow for every run, so it runs only with --full")
    # A shell starts a background job with Ctrl-C ignored, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.addinivalue_line("markers", "one_triton: not repeated on the other versions of Triton")
