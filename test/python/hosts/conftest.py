import flagtree
import pytest
from triton_hcu_fix._support import notify as _notify


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """An empty cache, and no warning given yet."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(_notify, "_said", set())


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """Gives the environment of a stand-in host, installing it at first use."""
    environments = {}

    def environment(host, name=None):
        if (host, name) not in environments:
            environments[host, name] = flagtree.install(tmp_path_factory.mktemp(host), host, name)
        return dict(environments[host, name])

    return environment
