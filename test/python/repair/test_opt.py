import pytest
from support import cli, compile_case, stock
from triton_hcu_fix._cli.opt import MAX_BYTES

pytestmark = pytest.mark.one_triton


@pytest.fixture(scope="module")
def stages():
    with stock():
        return compile_case("cv_volatile_splitk_fixup").asm


def test_its_output_is_a_fixed_point(stages, tmp_path):
    path = tmp_path / "a kernel.ttgir"
    path.write_bytes(b"\xef\xbb\xbf" + stages["ttgir"].replace("\n", "\r\n").encode())
    first = cli("opt", "--profile", "hcu", path)
    assert first.returncode == 0 and "llvm.amdgcn.ballot" in first.stdout
    second = cli("opt", "--profile", "hcu", input=first.stdout)
    code = [
        [line.split(" loc(")[0] for line in run.stdout.splitlines() if line[:1] == " "]
        for run in (first, second)
    ]
    assert code[0] == code[1]


@pytest.mark.parametrize(
    ("arguments", "text", "cause"),
    [
        ([], "", "is empty"),
        ([], "module { nonsense", "line 1: custom op 'nonsense' is unknown"),
        ([], "module {}", "no tt.func"),
        (["--pass", "nonsense"], "module {}", "pin-cv-loads, "),
        (["--pass", "elect-leader"], "ttir", "needs TTGIR"),
        (["--profile", "nonsense"], "", "invalid choice"),
        (["missing.mlir"], "", "cannot read missing.mlir"),
        ([], 'module attributes {ttg.target = "maca:80"} {}', "no backend for maca:80"),
        ([], 'module attributes {ttg.target = "hip:942"} {}', "no backend for hip:942"),
        pytest.param([], " " * MAX_BYTES + "x", "limit of 16 MiB", id="too large"),
    ],
)
def test_bad_input_gets_one_line(arguments, text, cause, stages):
    run = cli("opt", *arguments, input=stages["ttir"] if text == "ttir" else text)
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr and run.stderr.count("\n") == 1
