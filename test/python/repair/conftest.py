import pytest
from triton_hcu_fix._repair.record import Record


@pytest.fixture(autouse=True)
def _strict(monkeypatch):
    """A fallback, a warning or a fault found by the self-check fails the test."""
    monkeypatch.setenv("TRITON_HCU_FIX", "strict")
    publish = Record.publish

    # `strict` accepts the portable repair in place of the one asked for, so that is caught here.
    def refuse_fallback(record, *arguments):
        if record.failures:
            pytest.fail(f"the {record.profile} profile did the work: {record.failures[0]}")
        publish(record, *arguments)

    monkeypatch.setattr(Record, "publish", refuse_fallback)
