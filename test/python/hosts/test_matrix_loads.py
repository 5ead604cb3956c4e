"""A kernel is still repaired where the host cannot parse what it makes of `tt.matrix_load`.

Stock's parser cannot learn that op, so a cast plays it, under its name wherever the module is printed in
generic form. The toy host loads the tile through a block pointer, and prints a layout that has no parser.
"""

import re

import numpy as np
import pytest
import support
import toys
import triton
from stand_ins import ir_text
from triton._C.libtriton import ir
from triton_hcu_fix._repair import ordering

pytestmark = [pytest.mark.usefixtures("fresh"), pytest.mark.filterwarnings("error:triton-hcu-fix")]

WAIT = """
    %zero = arith.constant 0 : i32
    %old = tt.atomic_rmw add, release, gpu, %flag, %rows : (!tt.ptr<i32>, i32) -> i32
    scf.while : () -> () {
      %seen = tt.load %flag {isVolatile = true} : !tt.ptr<i32>
      %waits = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
"""
KERNEL = """
module {{
  tt.func public @kernel(%flag: !tt.ptr<i32>, %matrix: !tt.ptr<f32>, %out: !tt.ptr<f32>,
                         %rows: i32, %columns: i32, %stride: i64, %top: i32, %left: i32) {{
    {before}
    %one = arith.constant 1 : i64
    %tile = builtin.unrealized_conversion_cast %matrix, %rows, %columns, %stride, %one, %top, %left
        : !tt.ptr<f32>, i32, i32, i64, i64, i32, i32 to tensor<16x32xf32> {{as_matrix_load}}
    %flat = tt.reshape %tile : tensor<16x32xf32> -> tensor<512xf32>
    %lane = tt.make_range {{start = 0 : i32, end = 512 : i32}} : tensor<512xi32>
    %base = tt.splat %out : !tt.ptr<f32> -> tensor<512x!tt.ptr<f32>>
    %cells = tt.addptr %base, %lane : tensor<512x!tt.ptr<f32>>, tensor<512xi32>
    tt.store %cells, %flat : tensor<512x!tt.ptr<f32>>
    tt.return
  }}
}}
"""
_CAST = re.compile(r'"builtin\.unrealized_conversion_cast"(\([^)]*\)) \{as_matrix_load\}')
_MATRIX_LOAD = re.compile(r'"tt\.matrix_load"(\([^)]*\)) <\{.*?\}>')
_PROPERTIES = "<{boundaryCheck = array<i32: 0, 1>, cache = 1 : i32, isVolatile = false}>"
_BLOCK_LOAD = """%height = arith.extsi {2} : i32 to i64
    %width = arith.extsi {3} : i32 to i64
    %block = tt.make_tensor_ptr {1}, [%height, %width], [{4}, {5}], [{6}, {7}] {{order = array<i32: 1, 0>}}
        : <tensor<16x32xf32>>
    {0} = tt.load %block {{boundaryCheck = array<i32: 0, 1>, padding = 1 : i32}}
        : !tt.ptr<tensor<16x32xf32>>"""
MATRIX = np.arange(1, 20 * 48 + 1, dtype=np.float32).reshape(20, 48)


def make_ttgir(module, metadata, options):
    def block_load(cast):
        return _BLOCK_LOAD.format(*re.findall(r"%\w+", cast[0]))

    lowered = ir_text.edited(module, lambda text: re.sub(r"%\w+ = .*\{as_matrix_load\}", block_load, text))
    if lowered is module:
        return toys.Stock.make_ttgir(module, metadata, options)
    made = toys.Stock.make_ttgir(toys.Stock.make_ttir(lowered, metadata, options), metadata, options)
    made.set_attr("toy.layout", ir.builder(made.context).get_string_attr("mls_shared"))
    return made


@pytest.fixture
def build(tmp_path, monkeypatch):
    print_module = ir.module.__str__

    def printed(module):
        text = _CAST.sub(rf'"tt.matrix_load"\1 {_PROPERTIES}', print_module(module))
        return text.replace('"mls_shared"', "#ttg.mls_shared<{}>")

    def parse(path, context):
        with open(path) as file:
            text = _MATRIX_LOAD.sub(r'"builtin.unrealized_conversion_cast"\1 {as_matrix_load}', file.read())
        return ir_text.parsed(text, context)

    monkeypatch.setattr(ir.module, "__str__", printed)
    monkeypatch.setattr(ir, "parse_mlir_module", parse)
    toys.install(monkeypatch, "hcu", make_ttgir=make_ttgir)

    def compile_after(before):
        path = tmp_path / "kernel.ttir"
        path.write_text(KERNEL.format(before=before))
        return triton.compile(str(path), target=support.gpu_target("gfx90a"))

    return compile_after


def outcomes(compiled):
    """The tile hangs over the matrix's last row and its last column."""
    expected = np.zeros((16, 32), np.float32)
    expected[:12, :24] = MATRIX[8:, 16:40]

    def arguments():
        arrays = {"flag": np.zeros(1, np.int32), "matrix": MATRIX, "out": np.full_like(expected, -1)}
        return arrays | {"rows": 20, "columns": 40, "stride": 48, "top": 8, "left": 16}

    return toys.outcomes_of(compiled, arguments, lambda out, **_: out == expected, 1)


def test_the_second_attempt_loads_the_same_tile_and_repairs_the_wait(build):
    compiled = build(WAIT)
    record = compiled.metadata.hcu_fix
    assert (record["profile"], record["fallback"]) == ("hcu", None)
    assert "expand-matrix-loads" in record["repairs"] and "load volatile" in compiled.asm["llir"]
    assert outcomes(compiled) == {"ok"}


def test_with_no_second_attempt_the_wait_is_left_as_stock(build, monkeypatch):
    monkeypatch.setattr(ordering, "_has_unreadable_matrix_load", lambda *_: False)
    with pytest.warns(RuntimeWarning, match="the host's parser rejected the module"):
        compiled = build(WAIT)
    assert compiled.metadata.hcu_fix["profile"] == "off" and "load volatile" not in compiled.asm["llir"]


def test_a_kernel_that_does_not_synchronise_keeps_its_matrix_load(build):
    compiled = build("%old = tt.atomic_rmw add, relaxed, gpu, %flag, %rows : (!tt.ptr<i32>, i32) -> i32")
    assert compiled.metadata.hcu_fix["repairs"] == [] and "mls_shared" in compiled.asm["ttgir"]
    assert outcomes(compiled) == {"ok"}
