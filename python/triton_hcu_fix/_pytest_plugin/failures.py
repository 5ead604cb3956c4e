"""Reports a failed launch by its cause, and then the user's own calls. Other frames are left out."""

import traceback
from typing import Any

import pytest

from .. import sim
from ..sim import internal
from .summary import takes_fixture


def cause_first(item: "pytest.Item", raised: "pytest.ExceptionInfo[BaseException]") -> Any:
    """A report's `longrepr`, or None if no launch failed."""
    error = next(
        (each for each in (raised.value, raised.value.__cause__) if isinstance(each, sim.LaunchError)), None
    )
    if error is None:
        return None
    shown = pytest.ExceptionInfo.from_exc_info((type(error), error, raised.tb))
    own = shown.traceback.filter(lambda entry: internal.is_users(str(entry.path)))
    if not own:
        return None
    shown.traceback = own
    longrepr: Any = shown.getrepr(style="value", chain=False)
    calls = traceback.format_list([(str(each.path), each.lineno + 1, each.name, None) for each in own])
    longrepr.addsection("launched from", "".join(calls).rstrip())
    if takes_fixture(item):
        longrepr.addsection("to replay this schedule", f"--hcu-seed {error.launch.seed}")
    return longrepr
