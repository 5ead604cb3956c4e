#pragma once

#include "program/Instruction.h"

#include <string_view>
#include <unordered_map>

namespace executor {

/// Every opcode, by its name without an encoding suffix. An integer operation that saturates
/// under `clamp` has a second entry, named "NAME clamp".
class Table {
public:
  static const Opcode *find(std::string_view name);

  Opcode &add(const std::string &name, Handler run, Slots slots, u32 traits = 0, u32 modifiers = 0);
  Opcode &copy(const std::string &name, const std::string &original);
  bool contains(const std::string &name) const { return opcodes.count(name); }

private:
  Table();
  std::unordered_map<std::string, Opcode> opcodes;
};

void addScalarOps(Table &);
void addIntegerOps(Table &);
void addFloatOps(Table &);
void addMatrixOps(Table &);
void addGlobalOps(Table &);
void addCacheOps(Table &);
void addLdsOps(Table &);

} // namespace executor
