import pytest


@pytest.fixture(autouse=True)
def _strict(monkeypatch):
    """A fallback, a warning or a fault found by the self-check fails the test."""
    monkeypatch.setenv("TRITON_HCU_FIX", "strict")
