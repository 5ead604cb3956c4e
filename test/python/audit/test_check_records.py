"""What `check` makes of the plugin's record: `--explain`, damage, and stock builds beside repaired ones."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest
import support
from audit_support import sarif_schema
from triton_hcu_fix._support.record import ADVICE

pytestmark = pytest.mark.one_triton

LOCK = "cas_mutex_tile_update"
RECORD = {
    "profile": "hcu",
    "repairs": ["elect-leader", "order-atomics"],
    "audit": "passed",
    "warnings": [],
    "fallback": None,
    "changes": [],
    "version": "0.2.0",
}


def change(line, sentence, name="order-atomics", file="/src/lock.py"):
    return {"pass": name, "file": file, "line": line, "sentence": sentence}


@pytest.fixture
def add(tmp_path):
    """Copies a build into the cache at `tmp_path`, with another record if one is given."""

    def add(folder, name=LOCK, stock=False, arch="gfx90a", **record):
        with support.environment(TRITON_HCU_FIX=str(int(not stock))):
            group = support.compile_case(name, arch).metadata_group
        copy = shutil.copytree(Path(group["kernel.llir"]).parent, tmp_path / folder)
        metadata = json.loads((copy / "kernel.json").read_text())
        (copy / "kernel.json").write_text(json.dumps({**metadata, **record}))
        return copy

    return add


def test_explain_goes_by_line(check, add, tmp_path):
    changes = [change(18, "a barrier before the release"), change(14, "one thread now polls", "elect-leader")]
    add("a", hcu_fix={**RECORD, "changes": [*changes, changes[0]]})
    add("b", hcu_fix={**RECORD, "changes": changes})
    add("c", hcu_fix={**RECORD, "repairs": []})
    add("d", "poll_in_nested_loops", stock=True)
    assert check("--explain", tmp_path) == (
        0,
        f"""\
note: kernel was repaired under the profile hcu
  --> /src/lock.py
   line 14: one thread now polls
   line 18: a barrier before the release
   = compiled to {tmp_path}/a/kernel.llir

note: the same for kernel again, in {tmp_path}/b/kernel.llir

1 kernel was in no need of repair.
1 kernel was compiled without the plugin.
Audited 4 kernels: 0 errors, 0 warnings.
""",
        "",
    )
    assert check(tmp_path).out == "Audited 4 kernels: 0 errors, 0 warnings.\n"


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"warnings": ["kernel k is not fully repaired: /src/k.py:7: no barrier"]}, "k.py:7: no barrier"),
        ({"profile": "off", "fallback": "No space left on device"}, "No space left on device"),
        ({"audit": "failed"}, "failed the self-check"),
    ],
)
def test_a_record_of_an_incomplete_repair_is_an_error(check, findings, add, record, said):
    folder = add("a", hcu_fix=RECORD | record)
    [finding] = findings(folder)
    assert (finding["rule"], finding["level"]) == ("not-repaired", "error") and said in finding["message"]
    assert (finding["file"], finding["line"]) == (("/src/k.py", 7) if "warnings" in record else (None, None))
    assert (check(folder).status, check(folder, "--ignore", "not-repaired").status) == (1, 0)
    assert "repaired under the profile" not in check("--explain", folder).out
    for suffix in (".llir", ".amdgcn"):
        (folder / f"kernel{suffix}").unlink()
        assert [each["rule"] for each in findings(folder)] == ["not-repaired"]


@pytest.mark.parametrize(
    "record",
    [
        {"profile": "portable", "fallback": "refused"},
        {"profile": "off"},
        {"warnings": [f"kernel k {ADVICE}: a plain load"]},
    ],
)
def test_a_complete_repair_and_an_exemption_are_none(check, add, record):
    assert check(add("a", hcu_fix=RECORD | record)).status == 0


def test_explanations_are_notes_in_json_and_sarif(check, findings, add, tmp_path):
    add("a", hcu_fix={**RECORD, "changes": [change(18, "a [barrier]")]})
    add("b", stock=True)
    note, unchanged, error = findings("--explain", tmp_path)
    assert note == {
        "rule": "order-atomics",
        "level": "note",
        "kernel": "kernel",
        "artifact": f"{tmp_path}/a/kernel.llir",
        "file": "/src/lock.py",
        "line": 18,
        "message": "a [barrier]",
    }
    assert (unchanged["rule"], error["level"]) == ("unchanged", "error")
    done = check("--explain", "--format", "sarif", tmp_path)
    jsonschema.validate(json.loads(done.out), sarif_schema())
    assert [each["level"] for each in json.loads(done.out)["runs"][0]["results"]] == ["note", "note", "error"]
    assert done.status == 1


def test_a_record_cannot_drive_the_terminal(check, add, tmp_path):
    odd = "\x1b[2J\ud800"
    add("a", hcu_fix={**RECORD, "profile": odd, "changes": [change(None, odd, odd, odd)]})
    add("b", stock=True, hcu_fix={"profile": "off", "fallback": odd})
    out = check("--explain", tmp_path).out
    assert "\x1b" not in out and out.count("\\x1b[2J") == 6


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (None, "hcu_fix is not an object"),
        ([], "hcu_fix is not an object"),
        ({}, "hcu_fix.profile is not a string"),
        ({**RECORD, "repairs": "elect-leader"}, "hcu_fix.repairs is not a list"),
        ({**RECORD, "warnings": [7]}, "an item of hcu_fix.warnings is not a string"),
        ({**RECORD, "changes": [change("18", "x")]}, "the line of a change is not a number"),
        ({**RECORD, "changes": [change(-1, "x")]}, "the line of a change is out of range"),
        ({**RECORD, "changes": [{"pass": "x"}]}, "the sentence of a change is not a string"),
    ],
)
def test_a_damaged_record_is_named_and_the_kernel_still_audited(check, add, record, cause):
    done = check("--explain", add("a", stock=True, hcu_fix=record))
    assert f"is damaged (kernel.json: {cause})" in done.err and done.err.count("\n") == 1
    assert done.status == 1 and "1 kernel was found with a damaged record" in done.out


@pytest.mark.parametrize(
    "content", [b"", b'{"hcu_fix": {"prof', b"[]", b"\xff\0", b"[" * 100_000], ids=range(5)
)
def test_metadata_that_is_no_json_object(check, add, content):
    folder = add("a")
    (folder / "kernel.json").write_bytes(content)
    done = check(folder)
    assert done.status == 0 and "is damaged (kernel.json: it is not a whole JSON object)" in done.err


def test_a_stock_build_beside_a_repaired_one(check, findings, add, tmp_path):
    add("a", stock=True)
    assert findings(tmp_path)[0]["message"].endswith("The kernel need not change.")
    add("b", "poll_add_f32_total")
    add("c", arch="gfx942")
    [finding] = findings(tmp_path)
    assert "this one has only its stock build" in finding["message"] and "repaired_in" not in finding
    add("d")
    [finding] = findings(tmp_path)
    assert f"already repaired this kernel, in {tmp_path}/d/kernel.llir" in finding["message"]
    assert finding["artifact"] == f"{tmp_path}/a/kernel.llir" and "compile with" not in finding["message"]
    assert finding["repaired_in"] == f"{tmp_path}/d/kernel.llir"
    add("e", "poll_add_f16_total", stock=True)
    out = check(tmp_path).out
    assert out.count("error[irreducible-loop] in an old stock build: ") == 1
    assert "that have since been repaired: 1. In other builds: 1.\n" in out


def test_a_build_that_is_not_fully_repaired_excuses_no_stock_one(findings, add, tmp_path):
    add("a", stock=True)
    add("b", hcu_fix={**RECORD, "warnings": ["no barrier was added"]})
    assert [each.get("repaired_in") for each in findings(tmp_path)] == [None, None]


@pytest.mark.parametrize(
    ("fallback", "why"), [(None, "it was exempted from repair"), ("no room", "its repair failed: no room")]
)
def test_a_build_that_the_plugin_left_as_stock(findings, add, fallback, why):
    finding = findings(add("a", stock=True, hcu_fix={"profile": "off", "fallback": fallback}))[-1]
    assert finding["message"].endswith(f"left this build as stock because {why}.")


@pytest.mark.filterwarnings("ignore:.*waits on a plain load")
def test_a_plain_wait_is_an_error_as_stock_and_only_advice_once_repaired(check, add):
    stock, repaired = add("a", "userbug_plain_load_spin", stock=True), add("b", "userbug_plain_load_spin")
    assert (check(stock).status, check(repaired).status) == (1, 0)
    [warning] = json.loads((repaired / "kernel.json").read_text())["hcu_fix"]["warnings"]
    assert ADVICE in warning
