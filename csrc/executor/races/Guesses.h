#pragma once

#include "program/Program.h"

namespace executor {

/// Marks, by pc, the loads that only make the first guess of a compare-and-swap, and those swaps.
///
/// LLVM expands an atomic that the chip lacks to a plain load of the word and a loop round a swap.
/// That load races on purpose: the swap rejects a stale value.
std::vector<bool> findGuesses(const Program &program);

} // namespace executor
