"""Places in the user's source."""

#: (file, line, column), then the same for each call that it was inlined at.
Trace = tuple[tuple[str, int, int], ...]


def in_triton(file: str) -> bool:
    return "/triton/language/" in file


def users_places(trace: Trace) -> list[tuple[str, int]]:
    """The (file, line) of a trace, but for those inside Triton's own functions, such as `tl.max`."""
    places = [(file, line) for file, line, _ in trace if line]
    return [place for place in places if not in_triton(place[0])] or places
