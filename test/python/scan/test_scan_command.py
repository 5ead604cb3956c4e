"""`triton-hcu-fix scan`: its inputs, its output and its exit status."""

import codecs
import json
import os

import jsonschema
import pytest
import support
from audit.audit_support import sarif_schema
from triton_hcu_fix._scan import faults, modules, walker

pytestmark = pytest.mark.one_triton

EXPOSED = "@triton.jit\ndef unlock(p):\n    tl.atomic_xchg(p, 0)  # libéré\n"
PLAIN = "@triton.jit\ndef copy(p, q):\n    tl.store(q, tl.load(p))\n"


def test_json_has_checks_fields_and_findings_do_not_fail(scan, write):
    path = write("k.py", EXPOSED + PLAIN)
    done = scan("--format", "json", path, path.parent)
    [found] = json.loads(done.out)
    assert found == {
        "rule": "one-thread-order",
        "level": "warning",
        "kernel": "unlock",
        "artifact": str(path),
        "file": str(path),
        "line": 5,
        "message": found["message"],
    }
    assert (done.status, done.err) == (0, "") and "The plugin cures this" in found["message"]


def test_sarif(scan, write):
    log = json.loads(scan("--format", "sarif", write("a [b].py", EXPOSED), write("bad.py", "(")).out)
    jsonschema.validate(log, sarif_schema())
    [run] = log["runs"]
    assert [each["ruleId"] for each in run["results"]] == ["one-thread-order"]
    assert not run["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: f"#\n{text}".encode(),
        lambda text: f"#\n{text}".replace("\n", "\r\n").encode(),
        lambda text: f"#\n{text}".replace("\n", "\r").encode(),
        lambda text: f"#\f\u2028\n{text}".encode(),
        lambda text: codecs.BOM_UTF8 + f"#\n{text}".encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
    ids=["utf-8", "crlf", "cr", "form feed", "bom", "latin-1"],
)
def test_files_are_decoded_as_python_decodes_them(scan, write, encode):
    path = write(os.fsdecode(b"\x1b[2J\xff.py"), EXPOSED + PLAIN)
    path.write_bytes(encode(path.read_text()))
    out = scan(path.parent).out
    assert "6 |     tl.atomic_xchg(p, 0)  # libéré" in out and "\x1b" not in out
    assert out.endswith("Scanned 2 kernels, 1 exposed: 0 errors, 1 warning.\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"x = 1\ndef broken(:\n", "does not parse (line 2"),
        (b"x = '\xe9'\n", "does not parse"),
        (b"# coding: none\n", "does not parse"),
        (b"# coding: hex\n", "does not parse"),
        ("x = 1".encode("utf-16"), "does not parse"),
        (b"x = " + b"-" * 100_000 + b"1", "nests too deeply"),
        (b"#" * (modules.MAX_BYTES + 1), "limit of 8 MiB"),
    ],
    ids=["syntax", "not utf-8", "unknown codec", "no text codec", "utf-16", "deep", "large"],
)
def test_a_bad_file_is_reported_and_the_rest_goes_on(scan, write, tmp_path, content, cause):
    good = write("good.py", EXPOSED)
    (tmp_path / "bad.py").write_bytes(content)
    for paths, status in (([tmp_path], 0), ([tmp_path / "bad.py", good], 2)):
        done = scan(*paths)
        assert done.status == status and "1 warning, 1 file not scanned" in done.out
        assert (
            f"cannot scan {tmp_path}/bad.py: " in done.err and cause in done.err and done.err.count("\n") == 1
        )


def test_a_kernel_beyond_the_limits_is_reported(scan, write, monkeypatch):
    monkeypatch.setattr(walker, "MAX_STEPS", 5000)
    doubling = "".join(f"@triton.jit\ndef f{n}(p): f{n + 1}(p); f{n + 1}(p)\n" for n in range(12))
    done = scan(write("a.py", f"{doubling}@triton.jit\ndef f12(p): tl.atomic_cas(p, 0, 1)"))
    assert done.status == 2 and "the kernel f0 is too large" in done.err and "1 file not scanned" in done.out
    done = scan(write("b.py", f"{EXPOSED}@triton.jit\ndef long(p): tl.atomic_cas(p{' + 1' * 900}, 0, 1)"))
    assert done.status == 2 and "the kernel long nests too deeply" in done.err and "in unlock" in done.out


def test_finding_no_kernel_is_not_a_pass(scan, write, tmp_path):
    write("empty.py")
    write(".venv/hidden.py", EXPOSED)
    os.mkfifo(tmp_path / "pipe.py")
    (tmp_path / "loop").symlink_to(tmp_path)
    for path, cause in ((tmp_path, "nothing to scan"), (tmp_path / "absent", "no such file")):
        done = scan("--format", "json", path)
        assert (done.status, done.out) == (2, "") and cause in done.err
    assert scan(write("plain.py", PLAIN)) == (0, "Scanned 1 kernel, 0 exposed: 0 errors, 0 warnings.\n", "")


def test_it_needs_no_triton(write):
    code = "import sys; sys.modules.update(triton=None); import triton_hcu_fix._cli as cli; cli.main()"
    assert "1 exposed" in support.python("-c", code, "scan", write("k.py", EXPOSED)).stdout


def test_every_rule_has_a_row():
    manual = (support.ROOT / "docs" / "scan.md").read_text()
    assert [name for name in faults.RULES if f"`{name}`" not in manual] == []
