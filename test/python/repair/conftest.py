import pytest
from repair_support import BACKEND
from triton_hcu_fix._repair.verdict import Verdict


@pytest.fixture(autouse=True)
def _strict(monkeypatch):
    """A fallback, a warning or a fault found by the self-check fails the test."""
    monkeypatch.setenv("TRITON_HCU_FIX", "strict")
    publish = Verdict.publish

    # `strict` accepts the portable repair in place of the one asked for, so that is caught here.
    def refuse_fallback(verdict, *arguments):
        if verdict.failures:
            pytest.fail(f"the {verdict.profile} profile did the work: {verdict.failures[0]}")
        publish(verdict, *arguments)

    monkeypatch.setattr(Verdict, "publish", refuse_fallback)


@pytest.fixture(params=["hcu", "portable"])
def profile(request, monkeypatch):
    monkeypatch.setenv("TRITON_HCU_FIX_PROFILE", f"{BACKEND}={request.param}")
