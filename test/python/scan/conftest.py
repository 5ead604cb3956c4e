import json
import textwrap
from collections import namedtuple

import pytest
from triton_hcu_fix._cli import main

Done = namedtuple("Done", "status out err")
IMPORTS = "import triton\nimport triton.language as tl\n"


@pytest.fixture
def scan(capfd):
    def run(*arguments):
        capfd.readouterr()
        return Done(main(["scan", *map(str, arguments)]), *capfd.readouterr())

    return run


@pytest.fixture
def listed(scan):
    return lambda *paths: json.loads(scan("--format", "json", *paths).out)


@pytest.fixture
def write(tmp_path):
    """Writes a module, after Triton's usual imports unless others are given."""

    def write(name, text="", imports=IMPORTS):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(imports + textwrap.dedent(text))
        return path

    return write
