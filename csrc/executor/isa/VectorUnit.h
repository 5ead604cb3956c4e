// Turns a function of one lane's values into a vector opcode.
//
// The function's parameter types say what the operands are. Only the loop over lanes is
// instantiated for each opcode: constants, modifiers, SDWA, DPP and EXEC are handled once for all.
#pragma once

#include "isa/Numbers.h"
#include "isa/Simd.h"

namespace executor {

/// One value for each lane. The high halves of 64-bit values follow the low ones, as in registers.
struct LaneResults {
  alignas(32) u32 values[2 * kLanes];
  alignas(32) u32 flags[kLanes]; // 0 or 1.
};
/// Computes the first 8 * `eights` lanes.
using LaneLoop = void (*)(const Opcode &, const u32 *const *sources, size_t eights, LaneResults &);

template <class F> struct VectorFunction {
  Signature signature;
  F function;
};

template <class T> T readLane(const u32 *source, size_t lane) {
  return fromBits<T>(sizeof(T) == 8 ? join(source[lane], source[lane + kLanes]) : source[lane]);
}

template <class F, class R, class... A, size_t... I>
void loopOverLanes(const F &function, const u32 *const *sources, size_t eights,
                   LaneResults *__restrict results, std::index_sequence<I...>) {
  const u32 *const source[] = {sources[I]...};
  for (size_t lane = 0; lane < 8 * eights; ++lane) {
    R result = function(readLane<A>(source[I], lane)...);
    if constexpr (ResultOf<R>::hasValue) {
      auto bits = toBits(ResultOf<R>::value(result));
      results->values[lane] = bits;
      if constexpr (sizeof bits == 8)
        results->values[lane + kLanes] = bits >> 32;
    }
    if constexpr (ResultOf<R>::hasFlag)
      results->flags[lane] = ResultOf<R>::flag(result);
  }
}

template <class F, class R, class... A>
void applyToLanes(const Opcode &opcode, const u32 *const *sources, size_t eights,
                  LaneResults &results) {
  const F function = opcode.kept<VectorFunction<F>>().function;
  loopOverLanes<F, R, A...>(function, sources, eights, &results, std::index_sequence_for<A...>());
}

class VectorOps {
public:
  explicit VectorOps(Table &table) : table(table) {}

  template <class F> void operator()(const char *name, F function, u32 traits = 0) {
    define(name, function, &F::operator(), traits);
  }

  /// `name` applies the opcode `each` to the low and to the high halves of its operands.
  void packed(const std::string &name, const std::string &each);
  /// `name` is `each` with sources that are f32, or f16 where `op_sel_hi` says so.
  void mixed(const std::string &name, const std::string &each, Select result);
  /// Defines v_cmp_NAME_TYPE and v_cmpx_NAME_TYPE for every relation.
  template <class T> void comparisons(const char *type);
  void alsoToExec(const std::string &comparison);

  Table &table;

private:
  template <class F, class R, class... A>
  void define(const char *name, F function, R (F::*)(A...) const, u32 traits) {
    LaneLoop loop = fastest<applyToLanes<F, R, A...>>();
    constexpr Signature signature = signatureOf<R, A...>();
    add(name, signature, loop, traits).keep(VectorFunction<F>{signature, function});
  }
  Opcode &add(const char *name, const Signature &signature, LaneLoop loop, u32 traits);
  /// The names of the relations. Bits 0 to 3 of an index accept less, equal, greater and unordered.
  static std::vector<std::string> comparisonNames(const char *type);
};

template <class T> void VectorOps::comparisons(const char *type) {
  u32 accepted = 0;
  for (const std::string &name : comparisonNames(type)) {
    (*this)(name.c_str(), [accepted](T a, T b) -> bool {
      u32 less = a<b, equal = a == b, greater = a> b, unordered = 1 ^ (less | equal | greater);
      return ((less | equal << 1 | greater << 2 | unordered << 3) & accepted) != 0;
    });
    alsoToExec(name);
    ++accepted;
  }
}

} // namespace executor
