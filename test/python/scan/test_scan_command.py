"""`triton-hcu-fix scan`: its inputs, its output and its exit status."""

import codecs
import json
import os

import jsonschema
import pytest
import support
from audit.audit_support import sarif_schema
from triton_hcu_fix._scan import modules, walker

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
        (b"x = 1\ndef broken(:\n", "(line 2: invalid syntax)"),
        (b"x = '\xe9'\n", "save it as UTF-8"),
        (b"# coding: none\n", "unknown encoding"),
        (b"# coding: hex\n", "cannot decode"),
        ("x = 1".encode("utf-16"), "save it as UTF-8"),
        (b"x = " + b"-" * 100_000 + b"1", "nests too deeply"),
        (b"#" * (modules.MAX_BYTES + 1), "limit of 8 MiB"),
    ],
    ids=["syntax", "not utf-8", "unknown codec", "no text codec", "utf-16", "deep", "large"],
)
def test_a_bad_file_is_reported_and_the_rest_goes_on(scan, write, tmp_path, content, cause):
    good = write("good.py", EXPOSED)
    (tmp_path / "bad.py").write_bytes(content)
    for paths in ([tmp_path], [tmp_path / "bad.py", good]):
        done = scan(*paths)
        assert done.status == 2 and "1 warning, 1 file not scanned" in done.out
        assert (
            f"cannot scan {tmp_path}/bad.py: " in done.err and cause in done.err and done.err.count("\n") == 1
        )


def test_exclude_ignore_and_links_to_folders(scan, write, tmp_path):
    write("elsewhere/lock.py", EXPOSED)
    top = write("top/old/bad.py", "(").parents[1]
    (top / "link").symlink_to(tmp_path / "elsewhere")
    assert scan(top).status == 2
    done = scan("--exclude", "old", top)
    assert done.status == 0 and "top/link/lock.py:5 in unlock" in done.out
    done = scan("--exclude", "*/bad.py", "--ignore", "masked-pair,one-thread-order", top)
    assert done.status == 0 and done.out.endswith("0 warnings, 1 ignored.\n")
    done = scan("--ignore", "nothing", top)
    assert done.status == 2 and "no rule is called 'nothing'" in done.err


def notebook(*sources):
    cells = [{"cell_type": "markdown", "source": ["    tl.atomic_xchg(p, 0)  # libéré"]}]
    return {"cells": cells + [{"cell_type": "code", "source": each.splitlines(True)} for each in sources]}


@pytest.mark.parametrize("style", [{"indent": 1, "ensure_ascii": False}, {"indent": 4}, {}])
def test_a_notebook_is_read_past_its_magics(listed, tmp_path, style):
    cells = notebook(
        "!pip install \\\n  triton\n%load_ext autoreload\nimport triton\nif True:\n    out = !ls",
        "%%bash\nfor i in 1 2; do echo $i; done",
        "import triton.language as tl\nrest = (5\n%len('ab'))\n",
        "",
        "tl.load?",
        f"%%time\n\n{PLAIN}\n{EXPOSED}",
    )
    text = json.dumps(cells, **style)
    (tmp_path / "k.ipynb").write_text(text)
    [found] = listed(tmp_path)
    assert found["kernel"] == "unlock" and found["message"].startswith("In cell 7, line 9: ")
    assert found["line"] == text.count("\n", 0, text.rindex("atomic_xchg")) + 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"cells": [', "it is not a notebook (Expecting value"),
        ("[]", "lacks the cells"),
        ('{"cells": [{"cell_type": "Code", "source": []}]}', "unknown type 'Code'"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "lacks the cells"),
        (json.dumps(notebook("x = 1", "x = 2\ndef (")), "(cell 3, line 2: invalid syntax)"),
        (json.dumps(notebook(f"%%bash\ncat > k.py <<END;;\n{EXPOSED}END")), "does not parse"),
    ],
    ids=["cut short", "no object", "type", "no text", "syntax", "a kernel in a shell's cell"],
)
def test_a_bad_notebook_is_reported(scan, write, content, cause):
    write("good.py", PLAIN)
    done = scan(write("bad.ipynb", content, imports="").parent)
    assert done.status == 2 and cause in done.err and "1 file not scanned" in done.out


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
