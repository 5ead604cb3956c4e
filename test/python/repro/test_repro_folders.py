"""`repro` on folders, and on cases that state their outcome."""

import json
import re

import pytest
from repro_cases import outcomes, repro, write
from triton_hcu_fix._cases import files
from triton_hcu_fix._support.errors import InputError

QUICK = ("--on", "sim", "--schedules", "1")
WRONG = "def check(a): assert a['out'][0] == 1\n"


def test_a_folder_runs_each_case_with_its_own_helpers_and_nothing_else(tmp_path, capfd):
    for name, value in (("a", 7), ("b/deep", 8)):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "_answer.py").write_text(f"KERNEL = None\nVALUE = {value}")
        write(tmp_path / name, "same", "from _answer import VALUE\ndef check(a): assert a['out'][2] == VALUE")
    (tmp_path / "script\x1b[2J.py").write_text("raise SystemExit('a script must not run')")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    status, out, _ = repro(capfd, *QUICK, tmp_path)
    assert status == 1
    assert re.findall(r"(?m)^  \S+/(\w+)/same\.py +\w+ +(\w+)$", out) == [("a", "ok"), ("deep", "wrong")]
    assert "Not run, since they define no KERNEL:" in out and r"script\x1b[2J.py" in out


def test_a_folder_with_no_case_or_a_broken_one_is_no_pass(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="holds no case"):
        files.find([str(tmp_path)])
    (tmp_path / "typo.py").write_text("KERNAL, GRID, NUM_WARPS = None, (1,), 1")
    assert files.find([str(tmp_path)]).cases == [str(tmp_path / "typo.py")]
    (tmp_path / "cut.py").write_text("def (")
    with pytest.raises(InputError, match=r"cut\.py is not valid Python"):
        files.find([str(tmp_path)])


def test_a_case_that_fails_as_it_says_passes(tmp_path, capfd):
    write(tmp_path, "known", f"{WRONG}EXPECTED_OUTCOME = 'deadlock', 'wrong'")
    racy = """
        @triton.jit
        def KERNEL(out, offset):
            tl.store(out + offset, tl.load(out + offset) + 1)
        EXPECTED_OUTCOME = "race"
    """
    write(tmp_path, "racy", racy)
    status, out, _ = repro(capfd, "--json", *QUICK, tmp_path)
    assert (status, outcomes(out)) == (0, {"known": ("wrong", "wrong"), "racy": ("race", "race")})
    assert [row["expected"] for row in json.loads(out)] == [["deadlock", "wrong"], ["race"]]


def test_any_other_outcome_fails(tmp_path, capfd):
    cured = write(tmp_path, "cured", "EXPECTED_OUTCOME = 'wrong'")
    known = write(tmp_path, "known", f"{WRONG}EXPECTED_OUTCOME = 'wrong'")
    status, out, _ = repro(capfd, *QUICK, cured, known)
    assert status == 1 and "ok, expected wrong" in out and "wrong, as expected" in out
    assert out.endswith("Repaired: 1 of 2 right. 1 failed as expected. 1 should have failed.\n")


def test_a_name_alone_excuses_no_failure(tmp_path, capfd):
    assert repro(capfd, *QUICK, write(tmp_path, "userbug_old", WRONG))[0] == 1
