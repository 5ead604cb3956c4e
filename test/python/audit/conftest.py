from pathlib import Path

import pytest
import support


@pytest.fixture(scope="session")
def stock_files():
    """For a case's name, the files of its stock build for gfx90a, by suffix."""

    def files(name):
        with support.stock():
            group = support.compile_case(name).metadata_group
        return {path.suffix: path for path in map(Path, group.values())}

    return files
