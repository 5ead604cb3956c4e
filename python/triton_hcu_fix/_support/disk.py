"""Recognises a write that failed for lack of room, whoever reports it: Python, Triton or its linker."""

import errno
import os
import resource
import shutil
import signal
import tempfile

_FULL = "the disk is full"
_LIMIT = "a file passed the limit on file size (see ulimit -f)"
_CAUSES = {errno.ENOSPC: _FULL, errno.EDQUOT: "the disk quota is used up", errno.EFBIG: _LIMIT}
_ADVICE = "Make room, or set TMPDIR and TRITON_CACHE_DIR to folders that have some"
_LEAST_BYTES = 1 << 20


def require_room() -> None:
    """Raises `OSError`. Triton's linker maps its output, so a full disk kills the process with no message."""
    folder = tempfile.gettempdir()
    usage = shutil.disk_usage(folder)
    if usage.total and usage.free < _LEAST_BYTES:  # Some file systems report no size at all.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)


def lack_of_room(failure: BaseException | str) -> str | None:
    """A message that names the cause, if that is why something failed. A `str` is a tool's complaint."""
    seen = set()
    link: BaseException | str | None = failure
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        if cause := _cause(link):
            file = getattr(link, "filename", None)
            advice = "Raise the limit" if cause == _LIMIT else _ADVICE
            return f"cannot write{f' {file}' if isinstance(file, str) else ''}: {cause}. {advice}"
        link = None if isinstance(link, str) else link.__cause__ or link.__context__
    return None


def _cause(failure: BaseException | str) -> str | None:
    if isinstance(failure, OSError) and failure.errno in _CAUSES:
        return _CAUSES[failure.errno]
    text = str(failure) if isinstance(failure, str | OSError | RuntimeError) else ""
    if "No usable temporary directory" in text:  # `tempfile` keeps its reason to itself.
        is_limited = resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY
        return _LIMIT if is_limited else "every folder for temporary files is full or read-only"
    if str(signal.strsignal(signal.SIGXFSZ)) in text:
        return _LIMIT
    return next((cause for number, cause in _CAUSES.items() if os.strerror(number) in text), None)
