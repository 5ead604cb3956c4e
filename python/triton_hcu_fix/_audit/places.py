"""Places in the user's source."""

#: (line, column). Compilers spell a file's name in too many ways to compare it.
Place = tuple[int, int]
#: (file, line, column), then the same for each call that it was inlined at.
Trace = tuple[tuple[str, int, int], ...]


def place_of(trace: Trace) -> Place | None:
    return trace[0][1:] if trace else None


def in_triton(file: str) -> bool:
    return "/triton/language/" in file


def users_places(trace: Trace) -> list[tuple[str, int]]:
    """The (file, line) of a trace, but for those inside Triton's own functions, such as `tl.max`."""
    places = [(file, line) for file, line, _ in trace if line]
    return [place for place in places if not in_triton(place[0])] or places
