"""`triton-hcu-fix check`: its inputs, its reports and its exit status."""

import codecs
import json
import os
import pty
import shutil
import subprocess
import sys
from urllib.parse import unquote

import jsonschema
import pytest
import support
from audit_support import barrier_if, sarif_schema, two_entry_loop
from triton_hcu_fix._audit import MAX_BYTES

pytestmark = pytest.mark.one_triton

BROKEN, WARNED, CLEAN = "cas_mutex_tile_update", "ordered_release_covers_all_warps", "poll_in_nested_loops"


@pytest.fixture
def cache(tmp_path, stock_files):
    for name in (BROKEN, WARNED, CLEAN):
        shutil.copytree(stock_files(name)[".llir"].parent, tmp_path / "cache" / "triton" / "0" / name)
    return tmp_path / "cache"


def assert_refused(done, cause):
    assert (done.status, done.out) == (2, "")
    assert cause in done.err and done.err.count("\n") == 1


def test_json_has_exactly_its_fields(check, cache):
    done = check("--format", "json", cache)
    error, warning = json.loads(done.out)
    assert error == {
        "rule": "irreducible-loop",
        "level": "error",
        "kernel": "kernel",
        "artifact": str(cache / "triton" / "0" / BROKEN / "kernel.llir"),
        "file": str(support.CASES[BROKEN]),
        "line": 15,
        "message": error["message"],
    }
    assert (done.status, done.err, warning["level"]) == (1, "", "warning")


def test_text_shows_the_line_the_harm_and_the_cure(check, cache):
    out = check(cache).out
    for part in ("15 |     while held == 1:", "can hang or give wrong values", "The plugin cures this"):
        assert part in out
    assert out.endswith("Audited 3 kernels: 1 error, 1 warning.\n") and "\x1b" not in out


def test_a_repeated_finding_takes_one_line(check, cache):
    shutil.copytree(cache / "triton", cache / "twin")
    out = check(cache).out
    assert out.count("while held") == 1 and f"again, in {cache}/twin" in out and "2 errors" in out


@pytest.mark.parametrize(("name", "status"), [(BROKEN, 1), (WARNED, 0), (CLEAN, 0)])
@pytest.mark.parametrize("suffix", [".llir", ".amdgcn"])
def test_only_errors_fail(check, stock_files, name, suffix, status):
    assert check(stock_files(name)[suffix]).status == status


def test_a_large_cache_is_reported_in_order(findings, tmp_path):
    paths = [tmp_path / f"{index:03}.llir" for index in range(150)]
    for path in paths:
        path.write_text(two_entry_loop())
    assert [each["artifact"] for each in findings(tmp_path)] == list(map(str, paths))


def test_rules_can_be_ignored(check, findings, cache):
    assert check(cache, "--ignore", "irreducible-loop").status == 0
    assert [each["rule"] for each in findings("--ignore", "irreducible-loop", cache)] == ["uncovered-release"]
    assert findings(cache, "--ignore=irreducible-loop,uncovered-release") == []
    assert_refused(check("--ignore", "irreducible", cache), "no rule is called 'irreducible'")


SPELLINGS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "trailing spaces": lambda data: data.replace(b"\n", b"  \n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "utf-16 big-endian": lambda data: codecs.BOM_UTF16_BE + data.decode().encode("utf-16-be"),
    "utf-16": lambda data: data.decode().encode("utf-16"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("suffix", [".llir", ".amdgcn"])
def test_encoding_name_and_path_change_nothing(findings, stock_files, tmp_path, suffix, spelling):
    built = stock_files("volatile_i64_relay")
    folder = tmp_path / os.fsdecode(b"a b\n[\x1b]*\xff\xc3\xa9")
    folder.mkdir()
    renamed = folder / "attachment (1).txt"
    renamed.write_bytes(SPELLINGS[spelling](built[suffix].read_bytes()))
    (folder / "kernel.ttir").write_bytes(SPELLINGS[spelling](built[".ttir"].read_bytes()))
    expected = [{**each, "artifact": str(renamed)} for each in findings(built[suffix])]
    assert len(expected) == 3 and findings(renamed) == findings(folder) == expected


def test_another_kernels_ttir_is_not_used(check, stock_files, tmp_path):
    shutil.copy(stock_files(CLEAN)[".llir"], tmp_path / "clean.llir")
    shutil.copy(stock_files("volatile_i64_relay")[".ttir"], tmp_path / "kernel.ttir")
    done = check(tmp_path)
    assert done.status == 0 and "no TTIR beside it" in done.err


@pytest.mark.parametrize("name", ["my kernel", "kernel (1)", r"r\C3\A9duction"])
def test_an_odd_name_of_the_source_hides_no_lost_volatile(findings, stock_files, tmp_path, name):
    built = stock_files("volatile_i64_relay")
    # Such as `tl.zeros` leaves: a file that the TTIR names and the LLVM IR does not.
    folded = '#loc999 = loc("/triton/language/standard.py":1:1)\n'
    for suffix, extra in ((".llir", ""), (".ttir", folded)):
        text = built[suffix].read_text().replace("volatile_i64_relay.py", f"{name}.py")
        (tmp_path / f"kernel{suffix}").write_text(text + extra)
    assert "lost-volatile" in {each["rule"] for each in findings(tmp_path)}


def test_a_ttir_that_is_cut_inside_a_loop(findings, stock_files, tmp_path):
    built = stock_files("volatile_i64_relay")
    shutil.copy(built[".llir"], tmp_path)
    (tmp_path / "kernel.ttir").write_text(built[".ttir"].read_text().partition("scf.yield")[0])
    assert {"endless-loop", "lost-volatile"} <= {each["rule"] for each in findings(tmp_path)}


@pytest.mark.parametrize("keeps_its_start", [True, False])
def test_a_ttir_that_lost_its_loads_is_no_silent_pass(check, stock_files, tmp_path, keeps_its_start):
    built = stock_files("volatile_in_pipelined_range")
    shutil.copytree(built[".llir"].parent, tmp_path, dirs_exist_ok=True)
    assert check(tmp_path).err == ""
    start = built[".ttir"].read_text().partition("tt.load")[0]
    (tmp_path / "kernel.ttir").write_text(start if keeps_its_start else "")
    done = check(tmp_path)
    assert "a lost volatile may go unseen" in done.err and done.status == 2


def test_a_fault_that_only_the_assembly_has(findings, stock_files, tmp_path):
    (tmp_path / "kernel.llir").write_text(support.compile_case(BROKEN).asm["llir"])
    shutil.copy(stock_files(BROKEN)[".amdgcn"], tmp_path)
    for given in (tmp_path, tmp_path / "kernel.llir"):
        assert [each["artifact"] for each in findings(given)] == [str(tmp_path / "kernel.amdgcn")]


def test_a_repaired_kernel_is_not_told_to_get_the_plugin(findings, cache):
    (cache / "triton" / "0" / BROKEN / "kernel.json").write_text('{"hcu_fix": {"profile": "hcu"}}')
    assert "did not cure this" in findings(cache)[0]["message"]


def test_ppu_is_known_by_its_metadata_or_profile(findings, tmp_path):
    (tmp_path / "k.llir").write_text(support.compile_case("poll_add_in_loop_condition", "sm90").asm["llir"])
    assert findings(tmp_path) == []
    with support.environment(TRITON_HCU_FIX_PROFILE="nvidia=ppu"):
        assert [each["rule"] for each in findings(tmp_path)] == ["acquire-poll"]
    (tmp_path / "k.json").write_text('{"backend_name": "ppu", "target": {"backend": "cuda"}}')
    assert [each["rule"] for each in findings(tmp_path)] == ["acquire-poll"]


@pytest.mark.parametrize(
    ("clue", "metadata", "profile"),
    [
        ('target triple = "nvptx64-nvidia-cuda"', "{}", "nvidia=ppu"),
        ('module asm "ppu.bar.sync 0;"', "{}", ""),
        ("", '{"backend_name": "ppu"}', ""),
    ],
)
def test_a_poll_with_no_intrinsic_to_name_its_vendor(findings, tmp_path, clue, metadata, profile):
    poll = """define void @k(ptr addrspace(1) %p) {
  br label %l
l: %x = load atomic i32, ptr addrspace(1) %p acquire, align 4
  %c = icmp eq i32 %x, 0
  br i1 %c, label %l, label %e
e: ret void
}"""
    with support.environment(TRITON_HCU_FIX_PROFILE=profile):
        (tmp_path / "k.llir").write_text(poll)
        assert findings(tmp_path) == []
        (tmp_path / "k.llir").write_text(f"{clue}\n{poll}")
        (tmp_path / "k.json").write_text(metadata)
        assert [each["rule"] for each in findings(tmp_path)] == ["acquire-poll"]


@pytest.mark.parametrize("arguments", [["-"], []])
def test_standard_input_needs_no_triton(stock_files, arguments):
    code = "import sys; sys.modules.update(triton=None); import triton_hcu_fix._cli as cli; cli.main()"
    text = stock_files(BROKEN)[".llir"].read_text()
    done = support.python("-c", code, "check", "--format", "json", *arguments, input=text)
    assert [(each["artifact"], each["line"]) for each in json.loads(done.stdout)] == [("<stdin>", 15)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (codecs.BOM_UTF8 + b"\r\n", "it is empty"),
        (b"\x7fELF\0\1", "it is binary"),
        (b"BC\xc0\xde\0", "llvm-dis"),
        ("; ModuleID = 'caf\xe9'\n".encode("latin-1"), "neither UTF-8 nor UTF-16"),
        (b"Dear team,\n", "neither LLVM IR nor AMD assembly"),
        (b"module { tt.func @k() }", "give the .llir file"),
        (b"define void @k() {\n  novel\n  ret void\n}\n", "LLVM 22 cannot parse it (line 2"),
    ],
)
def test_a_bad_file(check, cache, content, cause):
    bad = cache / "bad.llir"
    bad.write_bytes(content)
    assert_refused(check("--format", "json", bad), cause)
    done = check(cache)
    assert done.status == 2 and cause in done.err and "1 error, 1 warning, 1 file not audited" in done.out
    assert check(cache, "--exclude", "bad.*").status == 1
    assert check(cache / "triton", bad).status == 2


@pytest.mark.parametrize(("suffix", "last"), [(".llir", b"DILocation"), (".amdgcn", b".end_amdgpu_metadata")])
def test_a_file_cut_anywhere(check, stock_files, tmp_path, suffix, last):
    data = stock_files(CLEAN)[suffix].read_bytes()[: stock_files(CLEAN)[suffix].read_bytes().rindex(last)]
    line_ends = [index + 1 for index, byte in enumerate(data) if byte == ord("\n")]
    for size in [*range(60, len(data), 251), *line_ends[::7]]:
        (tmp_path / "cut").write_bytes(data[:size])
        assert_refused(check(tmp_path / "cut"), "cut short")


def test_a_file_over_the_limit(check, tmp_path):
    with open(tmp_path / "huge.llir", "wb") as huge:
        huge.truncate(MAX_BYTES + 1)
    assert_refused(check(tmp_path / "huge.llir"), "limit of 64 MiB")


def test_a_binary_alone_is_no_pass(check, cache):
    broken = cache / "triton" / "0" / BROKEN
    for path in broken.iterdir():
        if path.suffix not in (".hsaco", ".json"):
            path.unlink()
    done = check(cache)
    assert done.status == 2 and f"{broken}/kernel.hsaco: it is a binary with no .llir" in done.err
    assert done.out.endswith("Audited 2 kernels: 0 errors, 1 warning, 1 file not audited.\n")
    assert check(cache, "--exclude", BROKEN).status == check(cache, "--exclude=*.hsaco").status == 0


def test_links_to_folders_are_followed_once(check, findings, cache, tmp_path):
    (tmp_path / "links").mkdir()
    for name in ("a", "b"):
        (tmp_path / "links" / name).symlink_to(cache / "triton" / "0" / BROKEN)
    assert [each["artifact"] for each in findings(tmp_path / "links")] == [f"{tmp_path}/links/a/kernel.llir"]
    (tmp_path / "links" / "c").symlink_to(tmp_path / "unmounted")
    done = check(tmp_path / "links")
    assert done.status == 2 and "links/c: No such file" in done.err


def test_to_exclude_the_ir_is_to_exclude_the_kernel(check, cache):
    done = check(cache, "--exclude", f"{BROKEN}/*.llir")
    assert (done.status, done.err) == (0, "") and "Audited 2 kernels" in done.out
    assert_refused(check(cache, "--exclude", ""), "--exclude needs a pattern")


def test_nothing_to_audit_is_not_a_pass(check, tmp_path):
    os.mkfifo(tmp_path / "pipe.llir")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert_refused(check(tmp_path), "nothing to audit")
    assert_refused(check(tmp_path / "missing"), "no such file")
    (tmp_path / "empty.llir").touch()
    assert check(tmp_path).status == 2


@pytest.mark.parametrize(
    "arguments", [["--"], [".", "--", "true"], ["--format", "xml", "."], [".", "--colour"]]
)
def test_bad_usage(check, arguments):
    assert_refused(check(*arguments), "error: ")


def test_a_mistyped_profile_is_no_pass(check, stock_files):
    with support.environment(TRITON_HCU_FIX_PROFILE="nvidia=pu"):
        assert_refused(check(stock_files(CLEAN)[".llir"]), "TRITON_HCU_FIX_PROFILE takes")


def test_sarif(check, cache, monkeypatch):
    (cache / "no [lines] é.llir").write_text(two_entry_loop())
    (cache / "empty.llir").touch()
    monkeypatch.chdir(support.ROOT)
    log = json.loads(check("--format", "sarif", cache).out)
    jsonschema.validate(log, sarif_schema())
    [run] = log["runs"]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert unquote(places[0]["artifactLocation"]["uri"]) == f"file://{cache}/no [lines] é.llir"
    assert places[1] == {
        "artifactLocation": {"uri": f"test/cases/ok/{BROKEN}.py"},
        "region": {"startLine": 15},
    }
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in run["results"])
    manual = (support.ROOT / "docs" / "rules.md").read_text()
    for rule in rules:
        assert f"docs/rules.md#{rule['id']} " in rule["help"]["text"] and f"\n## `{rule['id']}`\n" in manual
    assert "it is empty" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]

    clean = json.loads(check("--format", "sarif", cache / "triton" / "0" / CLEAN).out)
    jsonschema.validate(clean, sarif_schema())
    assert clean["runs"][0]["results"] == [] and clean["runs"][0]["invocations"][0]["executionSuccessful"]


def test_names_cannot_drive_the_terminal(check, tmp_path):
    (tmp_path / "\x1b[2J.llir").write_text(two_entry_loop().replace("@kernel", '@"\\1B[2J\\FF"'))
    out = check(tmp_path).out
    assert "\x1b" not in out and out.count("\\x1b[2J") == 2


def test_the_graph_marks_the_divergent_edges(check, stock_files, tmp_path):
    picture = check("--graph", stock_files(BROKEN)[".llir"]).out.partition(".llir\n")[2].partition("\n\n")[0]
    assert picture.count("<- divergent") == 2 and "atomic, shared store" in picture
    manual = (support.ROOT / "docs" / "commands.md").read_text()
    assert all(row.strip() in manual for row in picture.split("\n"))
    assert "<- divergent" in check("--graph", stock_files(BROKEN)[".amdgcn"]).out

    (tmp_path / "k.llir").write_text(barrier_if("%c = icmp eq i32 %tid, 0"))
    done = check("--graph", "--format", "json", tmp_path)
    assert len(json.loads(done.out)) == 1 and "<- divergent" in done.err


def test_a_terminal_gets_colour_and_a_progress_bar(tmp_path):
    for index in range(60):
        (tmp_path / f"{index}.llir").write_text(
            barrier_if(f"%c = icmp eq i32 {'%n' if index else '%tid'}, 0")
        )
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "triton_hcu_fix", "check", tmp_path]
    subprocess.run(command, stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""})
    os.write(theirs, b"end")
    seen = b""
    while not seen.endswith(b"end"):
        seen += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert b"\x1b[1;31merror[divergent-barrier]" in seen and b"1/60 kernels" in seen
