#pragma once

#include "program/Program.h"

#include <functional>
#include <optional>

namespace executor {

/// The model that runs the code of the chip with this name, if any does.
using ChipLookup = std::function<std::optional<Chip>(std::string_view name)>;

/// Reads a kernel so that it can run. Throws AssemblyError.
Program readAssembly(std::string_view text, const ChipLookup &chipNamed);

} // namespace executor
