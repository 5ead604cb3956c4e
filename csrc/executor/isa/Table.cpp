#include "isa/Table.h"

#include "isa/Simd.h"

namespace executor {

#ifdef __x86_64__
bool hasAvx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
}
#endif

Table::Table() {
  addScalarOps(*this);
  addIntegerOps(*this);
  addFloatOps(*this);
  addMatrixOps(*this);
  addGlobalOps(*this);
  addCacheOps(*this);
  addLdsOps(*this);
}

const Opcode *Table::find(std::string_view name) {
  static const Table table;
  auto found = table.opcodes.find(std::string(name));
  return found == table.opcodes.end() ? nullptr : &found->second;
}

Opcode &Table::add(const std::string &name, Handler run, Slots slots, u32 traits, u32 modifiers) {
  auto [entry, isNew] = opcodes.emplace(name, Opcode{run, std::move(slots), modifiers, traits});
  if (!isNew)
    throw std::logic_error(name + " is in the instruction table twice");
  return entry->second;
}

Opcode &Table::copy(const std::string &name, const std::string &original) {
  return add(name, nullptr, {}) = opcodes.at(original);
}

} // namespace executor
