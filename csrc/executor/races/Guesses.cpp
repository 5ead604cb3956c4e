#include "races/Guesses.h"

#include "program/Dataflow.h"

#include <algorithm>
#include <set>

namespace executor {
namespace {

/// The loop's body computes one operation.
constexpr size_t kMostVisited = 256;

using Registers = std::set<u32>;

/// Moves, and the masking by which a 16-bit swap puts its own half into the word.
void follow(const Instruction &instruction, const std::string &name, Registers &copies) {
  auto isCopy = [&](const Operand &operand) {
    return isRegister(operand) && !operand.isOutput && copies.count(registerIdOf(operand));
  };
  bool keepsBits = false;
  for (const char *part : {"_mov_b", "_and", "_or", "_bfi_", "_perm_", "_pack_", "_lshr", "_lshl"})
    keepsBits |= mentions(name, part) && !instruction.is(Shared);
  bool copiesIt =
      keepsBits && std::any_of(instruction.operands.begin(), instruction.operands.end(), isCopy);
  forEachOutput(instruction, [&](unsigned id) { copies.erase(id); });
  if (copiesIt)
    copies.insert(registerIdOf(instruction[0]));
}

/// The swap that expects the value that `load` gave, if there is one before any barrier.
std::optional<u32> findSwap(const Program &program, u32 load) {
  std::vector<std::pair<u32, Registers>> paths = {
      {load + 1, {registerIdOf(program.code[load][0])}}};
  std::set<u32> visited;
  while (!paths.empty() && visited.size() < kMostVisited) {
    auto [pc, copies] = std::move(paths.back());
    paths.pop_back();
    if (copies.empty() || pc >= program.origins.size() || !visited.insert(pc).second)
      continue;
    const Instruction &instruction = program.code[pc];
    const std::string &name = program.origins[pc].name;
    if (mentions(name, "_cmpswap")) {
      // The data operand holds the new value and then the expected one.
      const Operand &data =
          instruction[mentions(name, "buffer_") ? 0 : 1 + instruction[0].isOutput];
      if (copies.count(registerIdOf(data) + data.dwords / 2))
        return pc;
    }
    follow(instruction, name, copies);
    if (instruction[0].kind == Operand::Label)
      paths.emplace_back(instruction[0].value, copies);
    if (!instruction.is(Terminator) && name != "s_barrier")
      paths.emplace_back(pc + 1, std::move(copies));
  }
  return std::nullopt;
}

} // namespace

std::vector<bool> findGuesses(const Program &program) {
  std::vector<bool> guesses(program.code.size());
  for (u32 pc = 0; program.hasCompareAndSwap && pc < program.origins.size(); ++pc) {
    const Instruction &instruction = program.code[pc];
    if (instruction.is(ReadsGlobal) && !instruction.is(WritesGlobal) && instruction[0].isOutput &&
        instruction[0].dwords <= 2)
      if (std::optional<u32> swap = findSwap(program, pc))
        guesses[pc] = guesses[*swap] = true;
  }
  return guesses;
}

} // namespace executor
