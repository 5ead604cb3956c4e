// MFMA: D = A * B + C for one or more independent blocks, spread over a wave's registers.

#include "isa/Numbers.h"
#include "isa/Simd.h"
#include "machine/Wave.h"

namespace executor {
namespace {

enum class Format : u8 { F64, F32, Xf32, F16, Bf16, I8, Fp8, Bf8 };

unsigned bitsOf(Format format) {
  return format == Format::F64 ? 64 : format <= Format::Xf32 ? 32 : format <= Format::Bf16 ? 16 : 8;
}

/// Each block multiplies `size` x `depth` by `depth` x `size`.
struct Shape {
  u8 size, depth, blocks;
  Format a, b;

  unsigned inputsPerLane() const { return size * depth * blocks / kLanes; }
  unsigned outputsPerLane() const { return size * size * blocks / kLanes; }
};
constexpr unsigned kMaxInputsPerLane = 8, kMaxOutputsPerLane = 32;

template <class T, class F> void decodeLanes(T *to, F decode) {
  for (size_t lane = 0; lane < kLanes; ++lane)
    to[lane] = decode(lane);
}

/// Decodes the `item`th input of every lane.
template <class T> void decodeItem(const u32 *registers, Format format, unsigned item, T *to) {
  const u32 *words = registers + item * bitsOf(format) / 32 * kLanes;
  unsigned shift = item * bitsOf(format) % 32;
  switch (format) {
  case Format::F64:
    return decodeLanes(
        to, [&](size_t i) { return bitCast<double>(join(words[i], words[i + kLanes])); });
  case Format::F32:
    return decodeLanes(to, [&](size_t i) { return bitCast<float>(words[i]); });
  case Format::Xf32: // Keeps ten bits of the mantissa.
    return decodeLanes(to, [&](size_t i) { return bitCast<float>(words[i] & ~0x1fffu); });
  case Format::F16:
    return decodeLanes(to, [&](size_t i) { return Half::fromBits(words[i] >> shift).toFloat(); });
  case Format::Bf16:
    return decodeLanes(to, [&](size_t i) { return fromBf16(words[i] >> shift); });
  case Format::I8:
    return decodeLanes(to, [&](size_t i) { return i8(words[i] >> shift); });
  case Format::Fp8:
    return decodeLanes(to, [&](size_t i) { return Fp8::decode(words[i] >> shift); });
  case Format::Bf8:
    return decodeLanes(to, [&](size_t i) { return Bf8::decode(words[i] >> shift); });
  }
}

/// Lays an input out as [k][block][row or column]. Lanes run over the last two, then over k.
template <class T>
void gather(Wave &wave, const Operand &operand, const Shape &shape, Format format, unsigned pattern,
            T *matrix) {
  unsigned width = shape.size * shape.blocks, perLane = shape.inputsPerLane();
  for (unsigned item = 0; item < perLane; ++item) {
    T lanes[kLanes], moved[kLanes];
    decodeItem(wave.vgpr(operand.index), format, item, lanes);
    // `blgp` broadcasts a half or a quarter of the lanes, or rotates them.
    for (unsigned i = 0; pattern && i < kLanes; ++i)
      moved[i] = lanes[pattern < 3    ? i % 32 + 32 * (pattern - 1)
                       : pattern == 3 ? (i + 16) % 64
                                      : i % 16 + 16 * (pattern - 4)];
    for (unsigned lane = 0; lane < kLanes; lane += width)
      std::copy_n((pattern ? moved : lanes) + lane, width,
                  matrix + (lane / width * perLane + item) * width);
  }
}

/// Adds one block's row of products to `sums`. Narrow inputs multiply exactly in a float.
template <class T, unsigned Size>
void accumulateRow(const T *a, const T *b, unsigned depth, unsigned stride, T *sums) {
  constexpr unsigned kWidth = std::min<unsigned>(Size, 32 / sizeof(T));
  using Vector [[gnu::vector_size(kWidth * sizeof(T))]] = T;
  Vector row[Size / kWidth], factors;
  std::memcpy(row, sums, sizeof row);
  for (size_t k = 0; k < depth; ++k)
    for (size_t i = 0; i < Size / kWidth; ++i) {
      std::memcpy(&factors, b + k * stride + i * kWidth, sizeof factors);
      row[i] += a[k * stride] * factors;
    }
  std::memcpy(sums, row, sizeof row);
}

/// Sums are of type T, and registers hold an Output. Integer sums are exact in a float, and are
/// added to C afterwards.
template <class T, class Output> void multiply(Wave &wave, const Instruction &instruction) {
  const Shape &shape = instruction.opcode->kept<Shape>();
  constexpr unsigned dwords = sizeof(Output) / 4, rowsTogether = dwords == 2 ? 1 : 4;
  T a[kMaxInputsPerLane * kLanes], b[kMaxInputsPerLane * kLanes];
  gather(wave, instruction[1], shape, shape.a, 0, a);
  gather(wave, instruction[2], shape, shape.b, instruction.get(Modifier::Blgp) & 7, b);

  unsigned size = shape.size, laneGroups = kLanes / size;
  unsigned sharing = lowBits(instruction.get(Modifier::Cbsz) & 7);
  auto accumulate = [size](auto... arguments) {
    size == 32   ? accumulateRow<T, 32>(arguments...)
    : size == 16 ? accumulateRow<T, 16>(arguments...)
                 : accumulateRow<T, 4>(arguments...);
  };
  u32 result[kMaxOutputsPerLane * kLanes];
  for (unsigned item = 0; item < shape.outputsPerLane(); ++item) {
    const Operand &addend = instruction[3];
    Output c[kLanes];
    if (addend.kind == Operand::Vgpr) {
      const u32 *words = wave.vgpr(addend.index + item * dwords);
      decodeLanes(c, [&](size_t i) {
        return fromBits<Output>(join(words[i], words[i + (dwords - 1) * kLanes]));
      });
    } else {
      std::fill_n(c, kLanes, fromBits<Output>(addend.value));
    }
    T sums[kLanes];
    decodeLanes(sums, [&](size_t i) { return std::is_integral_v<Output> ? 0 : c[i]; });
    // Counted through all blocks, rows go in runs to each group of lanes in turn.
    for (unsigned group = 0; group < laneGroups; ++group) {
      unsigned row =
          item % rowsTogether + rowsTogether * (group + item / rowsTogether * laneGroups);
      unsigned block = row >> __builtin_ctz(size);
      unsigned blockOfA =
          ((block & ~sharing) | (instruction.get(Modifier::Abid) & sharing)) & (shape.blocks - 1);
      accumulate(a + blockOfA * size + (row & (size - 1)), b + block * size, shape.depth,
                 size * shape.blocks, sums + group * size);
    }
    for (size_t lane = 0; lane < kLanes; ++lane) {
      u64 bits = std::is_integral_v<Output> ? u32(i32(sums[lane])) + toBits(c[lane])
                                            : toBits(Output(sums[lane]));
      for (size_t i = 0; i < dwords; ++i)
        result[(item * dwords + i) * kLanes + lane] = bits >> 32 * i;
    }
  }
  // MFMA ignores EXEC.
  std::memcpy(wave.vgpr(instruction[0].index), result, 4 * kLanes * instruction[0].dwords);
}

/// `names` are gfx90a's and gfx942's spelling, where they have the instruction.
void add(Table &table, std::initializer_list<const char *> names, Shape shape) {
  bool isDouble = shape.a == Format::F64;
  Handler run = isDouble                 ? fastest<multiply<double, double>>()
                : shape.a == Format::F32 ? fastest<multiply<double, float>>()
                : shape.a == Format::I8  ? fastest<multiply<float, i32>>()
                                         : fastest<multiply<float, float>>();
  Slot input = vgprs(shape.inputsPerLane() * bitsOf(shape.a) / 32);
  Slot output = vgprs(shape.outputsPerLane() * (isDouble ? 2 : 1));
  Slot addend = {u8(output.kinds | Operand::Constant), isDouble ? Type::F64 : Type::F32,
                 output.dwords};
  u32 modifiers = isDouble ? 0 : modifierSet({Modifier::Cbsz, Modifier::Abid, Modifier::Blgp});
  for (const char *name : names)
    table
        .add(std::string("v_mfma_") + name, run, {output.output(), input, input, addend}, 0,
             modifiers)
        .keep(shape);
}

} // namespace

// clang-format off
void addMatrixOps(Table &table) {
  using F = Format;
  add(table, {"f64_16x16x4f64", "f64_16x16x4_f64"}, {16, 4, 1, F::F64, F::F64});
  add(table, {"f32_32x32x2f32", "f32_32x32x2_f32"}, {32, 2, 1, F::F32, F::F32});
  add(table, {"f32_16x16x4f32", "f32_16x16x4_f32"}, {16, 4, 1, F::F32, F::F32});
  add(table, {"f32_32x32x1f32", "f32_32x32x1_2b_f32"}, {32, 1, 2, F::F32, F::F32});
  add(table, {"f32_16x16x1f32", "f32_16x16x1_4b_f32"}, {16, 1, 4, F::F32, F::F32});
  add(table, {"f32_4x4x1f32", "f32_4x4x1_16b_f32"}, {4, 1, 16, F::F32, F::F32});
  add(table, {"f32_32x32x4_xf32"}, {32, 4, 1, F::Xf32, F::Xf32});
  add(table, {"f32_16x16x8_xf32"}, {16, 8, 1, F::Xf32, F::Xf32});
  add(table, {"f32_32x32x8f16", "f32_32x32x8_f16"}, {32, 8, 1, F::F16, F::F16});
  add(table, {"f32_16x16x16f16", "f32_16x16x16_f16"}, {16, 16, 1, F::F16, F::F16});
  add(table, {"f32_32x32x4f16", "f32_32x32x4_2b_f16"}, {32, 4, 2, F::F16, F::F16});
  add(table, {"f32_16x16x4f16", "f32_16x16x4_4b_f16"}, {16, 4, 4, F::F16, F::F16});
  add(table, {"f32_4x4x4f16", "f32_4x4x4_16b_f16"}, {4, 4, 16, F::F16, F::F16});
  add(table, {"f32_32x32x8bf16_1k", "f32_32x32x8_bf16"}, {32, 8, 1, F::Bf16, F::Bf16});
  add(table, {"f32_16x16x16bf16_1k", "f32_16x16x16_bf16"}, {16, 16, 1, F::Bf16, F::Bf16});
  add(table, {"f32_32x32x4bf16_1k", "f32_32x32x4_2b_bf16"}, {32, 4, 2, F::Bf16, F::Bf16});
  add(table, {"f32_16x16x4bf16_1k", "f32_16x16x4_4b_bf16"}, {16, 4, 4, F::Bf16, F::Bf16});
  add(table, {"f32_4x4x4bf16_1k", "f32_4x4x4_16b_bf16"}, {4, 4, 16, F::Bf16, F::Bf16});
  add(table, {"f32_32x32x4bf16"}, {32, 4, 1, F::Bf16, F::Bf16});
  add(table, {"f32_16x16x8bf16"}, {16, 8, 1, F::Bf16, F::Bf16});
  add(table, {"f32_32x32x2bf16"}, {32, 2, 2, F::Bf16, F::Bf16});
  add(table, {"f32_16x16x2bf16"}, {16, 2, 4, F::Bf16, F::Bf16});
  add(table, {"f32_4x4x2bf16"}, {4, 2, 16, F::Bf16, F::Bf16});
  add(table, {"i32_32x32x8i8"}, {32, 8, 1, F::I8, F::I8});
  add(table, {"i32_16x16x16i8"}, {16, 16, 1, F::I8, F::I8});
  add(table, {"i32_32x32x16_i8"}, {32, 16, 1, F::I8, F::I8});
  add(table, {"i32_16x16x32_i8"}, {16, 32, 1, F::I8, F::I8});
  add(table, {"i32_32x32x4i8", "i32_32x32x4_2b_i8"}, {32, 4, 2, F::I8, F::I8});
  add(table, {"i32_16x16x4i8", "i32_16x16x4_4b_i8"}, {16, 4, 4, F::I8, F::I8});
  add(table, {"i32_4x4x4i8", "i32_4x4x4_16b_i8"}, {4, 4, 16, F::I8, F::I8});
  add(table, {"f32_32x32x16_fp8_fp8"}, {32, 16, 1, F::Fp8, F::Fp8});
  add(table, {"f32_32x32x16_fp8_bf8"}, {32, 16, 1, F::Fp8, F::Bf8});
  add(table, {"f32_32x32x16_bf8_fp8"}, {32, 16, 1, F::Bf8, F::Fp8});
  add(table, {"f32_32x32x16_bf8_bf8"}, {32, 16, 1, F::Bf8, F::Bf8});
  add(table, {"f32_16x16x32_fp8_fp8"}, {16, 32, 1, F::Fp8, F::Fp8});
  add(table, {"f32_16x16x32_fp8_bf8"}, {16, 32, 1, F::Fp8, F::Bf8});
  add(table, {"f32_16x16x32_bf8_fp8"}, {16, 32, 1, F::Bf8, F::Fp8});
  add(table, {"f32_16x16x32_bf8_bf8"}, {16, 32, 1, F::Bf8, F::Bf8});
}
// clang-format on

} // namespace executor
