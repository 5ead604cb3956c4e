import json
from collections import namedtuple
from pathlib import Path

import pytest
import support
from triton_hcu_fix._cli import main

Done = namedtuple("Done", "status out err")


@pytest.fixture
def check(capfd):
    def run(*arguments):
        capfd.readouterr()
        return Done(main(["check", *map(str, arguments)]), *capfd.readouterr())

    return run


@pytest.fixture
def findings(check):
    return lambda *arguments: json.loads(check("--format", "json", *arguments).out)


@pytest.fixture(scope="session")
def stock_files():
    """For a case's name, the files of its stock build for gfx90a, by suffix."""

    def files(name):
        with support.stock():
            group = support.compile_case(name).metadata_group
        return {path.suffix: path for path in map(Path, group.values())}

    return files
