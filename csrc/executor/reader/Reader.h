#pragma once

#include "program/Program.h"

namespace executor {

/// Reads a kernel so that it can run. Throws AssemblyError.
Program readAssembly(std::string_view text);

} // namespace executor
