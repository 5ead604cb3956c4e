"""Keeps a repair from costing a kernel its place in LDS, or a compute unit one of its workgroups."""

from collections.abc import Callable

from .._hosts.target import LdsBudget
from .attempts import Attempt

_GRANULE = 512
#: The repair's scalars take no more than this.
_FEW_BYTES = 256
#: With room for so many workgroups, something else limits them.
_PLENTY = 16
#: Where a chip's limit is not known, it may be any of these, in KiB.
_USUAL_LIMITS = (48, 64, 96, 99, 128, 163, 227, 256)


def size(attempt: Attempt) -> int:
    return int(attempt.metadata.get("shared") or 0)


def limit_for(attempt: Attempt, known: int | None) -> int | None:
    """The limit that the kernel exceeds, or may."""
    limits = [known] if known else [kibibytes << 10 for kibibytes in _USUAL_LIMITS]
    return max((limit for limit in limits if size(attempt) > limit), default=None)


def within_limit(first: Attempt, known: int | None, again: Callable[[LdsBudget], Attempt | None]) -> Attempt:
    """The best of `first` and what `again` makes on smaller budgets."""
    if not first.draft.account.takes_lds:
        return first
    if limit := limit_for(first, known):
        thrifty = map(again, (LdsBudget.TIGHT, LdsBudget.NONE))
        return next((each for each in thrifty if each and size(each) <= limit), first)
    now = _resident(size(first), known)
    if now < _resident(size(first) - _FEW_BYTES, known):
        tight = again(LdsBudget.TIGHT)
        return tight if tight and _resident(size(tight), known) > now else first
    return first


def _resident(bytes_each: int, limit: int | None) -> int:
    granules = max(-(-bytes_each // _GRANULE), 1)
    return min((limit or 64 << 10) // (granules * _GRANULE), _PLENTY)
