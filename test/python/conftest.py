import collections
import os
import signal

import pytest
import support

#: The folders whose tests hold on any Triton. The others lean on what stock 3.6.0 does.
_ANY_TRITON = ("repair", "generated")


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


def pytest_configure(config):
    if config.getoption("--full"):
        os.environ["HCU_FIX_TEST_FULL"] = "1"  # For child processes too.
    config.addinivalue_line("markers", "full: too slow for every run, so it runs only with --full")
    config.addinivalue_line("markers", "one_triton: needs stock Triton 3.6.0, and is not repeated on others")
    # A shell starts a background job with Ctrl-C ignored, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_report_header():
    return f"Triton: {support.installed_triton()}"


def pytest_ignore_collect(collection_path):
    """With another Triton, the other folders run only when they are named."""
    is_folder = collection_path.parent == support.ROOT / "test" / "python" and collection_path.is_dir()
    if is_folder and collection_path.name not in _ANY_TRITON and not support.on_reference_triton():
        return True


def pytest_collection_modifyitems(config, items):
    if not support.full():
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]
    if not support.on_reference_triton():
        for item in items:
            if item.get_closest_marker("one_triton"):
                item.add_marker(pytest.mark.skip(f"they need stock Triton {support.REFERENCE_TRITON}"))


def pytest_terminal_summary(terminalreporter):
    """A run that passes must not hide how much it left out."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = collections.Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    lines = [f"{count:5} skipped: {reason}" for reason, count in reasons.most_common()]
    if not support.on_reference_triton():
        lines.append(f"With {support.installed_triton()}, only {' and '.join(_ANY_TRITON)} run unless named.")
    if not support.full():
        lines.append("--full adds the exhaustive tests, and every supported Triton.")
    if lines:
        terminalreporter.section("not tested", yellow=bool(skipped))
        terminalreporter.line("\n".join(lines))
