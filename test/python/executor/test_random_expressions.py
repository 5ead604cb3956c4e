"""Random integer and float expressions, compiled by LLVM 18 and by Triton's own LLVM, against NumPy.

The compiler picks the instructions, so these reach SDWA, packed and fused forms that no test names.
"""

import random

import numpy as np
import pytest
import support
from executor_support import launch
from triton_hcu_fix import _executor

TRIPLE = "amdgcn-amd-amdhsa"
INTEGERS = {"i8": np.uint8, "i16": np.uint16, "i32": np.uint32, "i64": np.uint64}
FLOATS = {"half": np.float16, "float": np.float32, "double": np.float64}
TYPES = INTEGERS | FLOATS
THREADS, INPUTS = 64, 6


def signed(x):
    return x.view(f"i{x.itemsize}")


def saturating(function, view):
    def apply(a, b):
        info = np.iinfo(view(a).dtype)
        exact = np.clip(function(view(a).astype(object), view(b).astype(object)), info.min, info.max)
        return exact.astype(info.dtype)

    return apply


def each(function):
    return lambda a: np.vectorize(lambda x: function(int(x), 8 * a.itemsize), [a.dtype])(a)


# fmt: off
INTEGER_OPS = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
    "@umin": np.minimum, "@smin": lambda a, b: np.minimum(signed(a), signed(b)),
    "@umax": np.maximum, "@smax": lambda a, b: np.maximum(signed(a), signed(b)),
    "@uadd.sat": saturating(np.add, np.asarray), "@sadd.sat": saturating(np.add, signed),
    "@usub.sat": saturating(np.subtract, np.asarray), "@ssub.sat": saturating(np.subtract, signed),
}
SHIFTS = {"shl": np.left_shift, "lshr": np.right_shift, "ashr": lambda a, b: signed(a) >> signed(b)}
DIVISIONS = {"udiv": np.floor_divide, "urem": np.mod, "srem": lambda a, b: np.fmod(signed(a), signed(b))}
BIT_OPS = {
    "@ctpop": each(lambda x, _: x.bit_count()),
    "@bitreverse": each(lambda x, bits: int(f"{x:0{bits}b}"[::-1], 2)),
}
FLOAT_OPS = {
    "fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide, "@copysign": np.copysign,
}
FLOAT_FUNCTIONS = {
    "fneg": np.negative, "@fabs": np.abs, "@floor": np.floor, "@trunc": np.trunc, "@rint": np.rint,
}
INTEGER_TESTS = {
    "icmp eq": np.equal, "icmp ult": np.less, "icmp uge": np.greater_equal,
    "icmp sgt": lambda a, b: signed(a) > signed(b), "icmp sle": lambda a, b: signed(a) <= signed(b),
}
FLOAT_TESTS = {
    "fcmp olt": np.less, "fcmp oge": np.greater_equal, "fcmp une": np.not_equal,
    "fcmp ugt": lambda a, b: ~(a <= b),
}
# fmt: on


class Kernel:
    """Writes IR and computes it at the same time. A value is its type, its name, and an array."""

    def __init__(self, seed, steps=120):
        self.random = random.Random(seed)
        self.width = self.random.choice([1, 2])
        self.lines, self.declarations, self.values = [], set(), []
        self.inputs = np.random.default_rng(seed).integers(0, 2**64, (INPUTS, THREADS, 2), np.uint64)
        for row in range(INPUTS):
            # Every other input is the same in all threads, which makes LLVM use the scalar unit.
            self.inputs[row, :] = self.inputs[row, 0] if row % 2 else self.inputs[row]
            address = self.address("%in", row, "0" if row % 2 else "%id")
            self.define(
                "i64",
                f"load {self.vector('i64')}, ptr addrspace(1) {address}",
                self.inputs[row, :, : self.width],
            )
        with np.errstate(all="ignore"):
            for _ in range(steps):
                self.step(self.random.choice(self.values[-4:] if self.random.random() < 0.8 else self.values))
        self.outputs = [value for value in self.values[INPUTS:] if self.random.random() < 0.3]
        for row, (kind, name, _) in enumerate(self.outputs):
            self.lines.append(
                f"store {self.vector(kind)} {name}, ptr addrspace(1) {self.address('%out', row, '%id')}"
            )

    def vector(self, kind):
        return kind if self.width == 1 else f"<2 x {kind}>"

    def emit(self, code):
        self.lines.append(f"%v{len(self.lines)} = {code}")
        return f"%v{len(self.lines) - 1}"

    def address(self, base, row, thread):
        return self.emit(
            f"getelementptr [{THREADS} x i128], ptr addrspace(1) {base}, i32 {row}, i32 {thread}"
        )

    def define(self, kind, code, array):
        self.values.append((kind, self.emit(code), np.ascontiguousarray(array).view(TYPES[kind])))
        return self.values[-1]

    def constant(self, kind, number):
        array = np.full((THREADS, self.width), number, TYPES[kind])
        text = f"{float(number):e}" if kind in FLOATS else str(number)
        return kind, text if self.width == 1 else f"<{kind} {text}, {kind} {text}>", array

    def other(self, kind):
        if self.random.random() < 0.6:
            return self.random.choice([value for value in self.values if value[0] == kind])
        if kind in FLOATS:
            return self.constant(kind, self.random.choice([0.5, 1, -2, 4, 3.25, -100]))
        numbers = [1, 8, 64, 255, 0xFF00, 0xFFFF, 0xFFFFFF, -1, -17, self.random.getrandbits(64)]
        return self.constant(kind, self.random.choice(numbers) % 2 ** int(kind[1:]))

    def apply(self, table, *operands, name=None):
        name = name or self.random.choice(list(table))
        kind, typed = operands[0][0], self.vector(operands[0][0])
        code = f"{name} {typed} {', '.join(operand[1] for operand in operands)}"
        if name[0] == "@":
            suffix = (
                "v2" * (self.width == 2) + ("f" if kind in FLOATS else "i") + str(8 * operands[0][2].itemsize)
            )
            function = f"{typed} @llvm.{name[1:]}.{suffix}"
            self.declarations.add(f"declare {function}({', '.join([typed] * len(operands))})")
            code = f"call {function}({', '.join(f'{typed} {operand[1]}' for operand in operands)})"
        return self.define(kind, code, table[name](*(operand[2] for operand in operands)))

    def step(self, x):
        kind, choice = x[0], self.random.random()
        if choice < 0.25:
            self.convert(x, self.random.choice([*TYPES, "i16", "i32", "i32"]))
        elif choice < 0.35:
            self.select(x, self.other(kind), self.other(kind))
        elif kind in FLOATS:
            self.step_float(x, choice)
        elif choice < 0.55:
            bits = int(kind[1:])
            variable = self.apply(INTEGER_OPS, self.other(kind), self.constant(kind, bits - 1), name="and")
            fixed = self.constant(kind, self.random.choice([1, 3, 8, 16, 24, 32, bits - 1]) % bits)
            self.apply(SHIFTS, x, self.random.choice([variable, fixed, fixed]))
        elif choice < 0.58:
            half = self.apply(SHIFTS, self.other(kind), self.constant(kind, 1), name="lshr")
            self.apply(DIVISIONS, x, self.apply(INTEGER_OPS, half, self.constant(kind, 1), name="or"))
        elif choice < 0.61:
            self.apply(BIT_OPS, x)
        else:
            self.apply(INTEGER_OPS, x, self.other(kind))

    def step_float(self, x, choice):
        if choice < 0.55:
            self.apply(FLOAT_FUNCTIONS, x)
            return
        y, name = self.other(x[0]), self.random.choice(list(FLOAT_OPS))
        # A NaN's sign is unspecified, and LLVM's division of halves is not correctly rounded.
        if (name == "@copysign" and np.isnan(y[2]).any()) or (name, x[0]) == ("fdiv", "half"):
            name = "fmul"
        self.apply(FLOAT_OPS, x, y, name=name)

    def select(self, x, y, z):
        tests = FLOAT_TESTS if x[0] in FLOATS else INTEGER_TESTS
        test, typed = self.random.choice(list(tests)), self.vector(x[0])
        flag = self.emit(f"{test} {typed} {x[1]}, {y[1]}")
        code = f"select {self.vector('i1')} {flag}, {typed} {z[1]}, {typed} {x[1]}"
        self.define(x[0], code, np.where(tests[test](x[2], y[2]), z[2], x[2]))

    def convert(self, x, kind):
        source, array = x[0], x[2]
        is_wider = np.dtype(TYPES[kind]).itemsize > array.itemsize
        if source in FLOATS and kind in INTEGERS:
            name, is_defined = "fptosi", (np.abs(array.astype(float)) < 2.0 ** (int(kind[1:]) - 1)).all()
            result = array.astype(f"i{int(kind[1:]) // 8}")
        elif source in FLOATS:
            name, is_defined, result = "fpext" if is_wider else "fptrunc", True, array.astype(TYPES[kind])
        else:
            is_signed = self.random.random() < 0.5
            name = (
                "us"[is_signed] + "itofp"
                if kind in FLOATS
                else "zs"[is_signed] + "ext"
                if is_wider
                else "trunc"
            )
            is_defined, result = True, (signed(array) if is_signed else array).astype(TYPES[kind])
        if is_defined and kind != source:
            self.define(kind, f"{name} {self.vector(source)} {x[1]} to {self.vector(kind)}", result)

    def text(self):
        header = (
            "define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) #0 {"
        )
        body = [header, "%id = call i32 @llvm.amdgcn.workitem.id.x()", *self.lines, "ret void", "}"]
        attributes = f'attributes #0 = {{ "amdgpu-flat-work-group-size"="{THREADS},{THREADS}" }}'
        return "\n".join(
            [*body, attributes, "declare i32 @llvm.amdgcn.workitem.id.x()", *sorted(self.declarations)]
        )

    def check(self, assembly):
        out = np.zeros((len(self.outputs), THREADS, 16), np.uint8)
        result = launch(_executor.Program(assembly), (self.inputs, out), noise=True)
        assert (result.outcome, result.message) == ("ok", "")
        for row, (kind, name, expected) in zip(out, self.outputs, strict=True):
            np.testing.assert_array_equal(row.view(TYPES[kind])[:, : self.width], expected, name)


def with_llvm_18(text, arch):
    command = [support.dependency("llvm18") / "bin/llc", f"-mtriple={TRIPLE}", f"-mcpu={arch}"]
    return support.pipe(text, *command).stdout


def with_tritons_llvm(text, arch):
    from triton._C.libtriton import llvm

    llvm.init_targets()
    return llvm.translate_to_asm(text, TRIPLE, arch, "", [], False, False)


@pytest.mark.parametrize("compiler", [with_llvm_18, with_tritons_llvm])
@pytest.mark.parametrize("seed", range(20))
def test_random_expressions(compiler, seed):
    kernel = Kernel(seed)
    kernel.check(compiler(kernel.text(), support.ARCHS[seed % 2]))
