"""A Jupyter notebook as one module of Python, and the way back from that module's lines to the notebook's."""

import ast
import json
import re
from typing import Any, NamedTuple

SUFFIX = ".ipynb"
#: A line for IPython or for the shell, with the lines that continue it.
_MAGIC = re.compile(
    r"^([ \t]*)(?:(?:[\w, ]+= *)?(?:%[%a-zA-Z]|![^=\n])|\?|[\w.]+\?|(?:pip|conda|cd|ls) +[^=\s])"
    r"(?:.*\\\n)*.*",
    re.MULTILINE,
)


class Line(NamedTuple):
    #: Both count from 1, and the first counts every kind of cell.
    cell: int
    in_cell: int
    #: Where the notebook's own file holds it.
    in_file: int

    def __str__(self) -> str:
        return f"cell {self.cell}, line {self.in_cell}"


def code_of(text: str) -> tuple[str, list[Line]]:
    """The code cells joined, and where each of those lines is. Raises `ValueError` if this is no notebook."""
    notebook = json.loads(text)
    try:
        if (
            "python"
            not in notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
        ):
            return "", []
        cells = [(number, _source(cell)) for number, cell in enumerate(notebook["cells"], 1)]
    except (AttributeError, KeyError, TypeError):
        raise ValueError("it lacks the cells of format 4") from None
    code, lines = [], []
    at, in_file = 0, 1
    for number, source in cells:
        if not source:
            continue
        code.append(_as_python(source))
        start = max(at, text.find('"source"', text.find('"code"', at)))
        in_file, at = in_file + text.count("\n", at, start), start
        for in_cell, line in enumerate(source.split("\n"), 1):
            # Only as far as its first letter that JSON has two ways to spell.
            spelled = json.dumps(re.split(r"[^ -.0-;=?-~]", line, maxsplit=1)[0])[:-1]
            found = text.find(spelled, at + 1, at + 64 + 8 * len(source))
            if found >= 0:
                in_file, at = in_file + text.count("\n", at, found), found
            lines.append(Line(number, in_cell, in_file))
    return "\n".join(code), lines


def _source(cell: Any) -> str:
    if cell["cell_type"] not in ("code", "markdown", "raw"):
        raise ValueError(f"a cell has the unknown type {cell['cell_type']!r}")
    source = "".join(cell["source"]) if cell["cell_type"] == "code" else ""
    return re.sub(r"\r\n?", "\n", source).removesuffix("\n")


def _as_python(source: str) -> str:
    """With as many lines. What is still not Python is left for the parser to name."""
    if _parses(source):
        return source
    code = _MAGIC.sub(lambda magic: f"{magic[1]}pass" + "\n" * magic[0].count("\n"), source)
    # A cell such as `%%bash` is in another language. One that writes a kernel must not go unmentioned.
    is_foreign = source.lstrip().startswith("%%") and ".jit" not in source and not _parses(code)
    return "\n" * source.count("\n") if is_foreign else code


def _parses(source: str) -> bool:
    try:
        ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    return True
