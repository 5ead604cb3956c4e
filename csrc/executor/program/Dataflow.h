// What analyses of a program ask of its instructions.
#pragma once

#include "program/Instruction.h"

namespace executor {

/// Scalar and vector registers are numbered together.
constexpr unsigned kRegisterIds = kSgprs + 2 * kVgprs;

inline bool isRegister(const Operand &operand) {
  return operand.kind & (Operand::Sgpr | Operand::Vgpr);
}

inline unsigned registerIdOf(const Operand &operand) {
  return operand.index + (operand.kind == Operand::Vgpr ? kSgprs : 0);
}

template <class F> void forEachRegister(const Operand &operand, F visit) {
  for (unsigned i = 0; isRegister(operand) && i < operand.dwords; ++i)
    visit(registerIdOf(operand) + i);
}

template <class F> void forEachOutput(const Instruction &instruction, F visit) {
  for (const Operand &operand : instruction.operands)
    if (operand.isOutput)
      forEachRegister(operand, visit);
}

/// Whether an opcode's name has this part.
inline bool mentions(const std::string &name, const char *part) {
  return name.find(part) != std::string::npos;
}

/// The registers that a conditional branch reads without naming them, other than EXEC.
template <class F> void forEachCondition(const std::string &name, F visit) {
  if (mentions(name, "s_cbranch_scc"))
    visit(kScc);
  if (mentions(name, "s_cbranch_vcc"))
    visit(kVcc), visit(kVcc + 1);
}

} // namespace executor
