"""The manual's ways round the two kernels that stop the host's general passes."""

import json

import pytest
from support import CASES, cli

pytestmark = pytest.mark.one_triton

REWRITES = {
    "hostcrash_cas_probe_hash_insert": {
        "    while tl.max(open_.to(tl.int32)) > 0:": "    left = 1\n    while left > 0:",
        "    tl.store(home": "        left = tl.max(open_.to(tl.int32))\n    tl.store(home",
    },
    "hostcrash_lock_after_early_return": {
        "row = rows + lane": "first = 0",
        "row = rows + BLOCK + lane": "first = BLOCK\n    row = rows + first + lane",
    },
}


@pytest.mark.parametrize("name", REWRITES)
def test_the_way_round_works(name, tmp_path):
    source = CASES[name].read_text()
    for old, new in REWRITES[name].items():
        source = source.replace(old, new)
    path = tmp_path / "rewritten.py"
    path.write_text(source)
    as_written, rewritten = json.loads(cli("repro", "--json", "--schedules", 4, CASES[name], path).stdout)
    assert (as_written["stock"], as_written["fixed"], rewritten["fixed"]) == ("compile-error",) * 2 + ("ok",)
