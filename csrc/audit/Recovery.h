// Keeps LLVM from ending the process on input that it does not expect.

#pragma once

#include <functional>
#include <optional>
#include <string>

namespace hcu::analysis {

/// Runs `work`, which reads `text`, and returns the cause if LLVM gave up.
/// What `work` had allocated is then leaked: its state can no longer be trusted.
std::optional<std::string> runWithRecovery(const std::string &text,
                                           const std::function<void()> &work);

} // namespace hcu::analysis
