#pragma once

#include "program/Instruction.h"
#include "reader/Text.h"

#include <functional>

namespace executor {

/// Well-formed text that the executor cannot run. It matters only if a wave gets there.
struct NotModelled {
  std::string reason;
};

/// Gives the operand that a label or a relocation stands for, or nothing if it is neither.
using SymbolResolver = std::function<std::optional<Operand>(Text)>;

/// Decodes one line of code. Throws AssemblyError or NotModelled.
Instruction decode(Text line, const SymbolResolver &resolve);

} // namespace executor
