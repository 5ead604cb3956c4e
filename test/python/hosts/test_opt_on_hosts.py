"""`opt` on odd text, and in an older generation's spelling."""

import support

MODULE = """
module attributes {{"{dialect}.num-ctas" = 1 : i32, "{dialect}.num-warps" = 4 : i32,
                   {dialect}.target = "hip:{chip}", "{dialect}.threads-per-warp" = 64 : i32}} {{
  tt.func public @kernel(%cell: !tt.ptr<i32>, %one: i32) -> i32 {{
    %old = tt.atomic_rmw add, acquire, gpu, %cell, %one : (!tt.ptr<i32>, i32) -> i32 {place}
    tt.return %old : i32
  }}
}}
"""


def opt(dialect="ttg", chip="gfx90a", place="", **options):
    return support.cli("opt", input=MODULE.format(dialect=dialect, chip=chip, place=place), **options)


def test_a_location_that_is_not_utf_8_is_kept():
    done = opt(place=r'loc("\FF\FE":14:0)')
    assert (done.returncode, done.stderr) == (0, "")
    assert r'loc("\FF\FE":14:0)' in done.stdout and "ttg.local_load" in done.stdout


def test_a_chip_named_by_a_digit_that_is_no_number():
    done = opt(chip="²")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no backend for hip:²" in done.stderr and done.stderr.count("\n") == 1


def test_an_old_host_gets_its_own_spelling():
    done = opt(dialect="triton_gpu", triton="3.1.0")
    assert (done.returncode, done.stderr) == (0, "")
    assert "triton_gpu.local_load" in done.stdout and "!llvm.struct<(ptr<3>, i32, i32)>" in done.stdout
    assert "ttg." not in done.stdout and "tt.unsplat" not in done.stdout
