// The chips that are modelled, and their address space.
#pragma once

#include "Support.h"

namespace executor {

enum class Chip { Gfx90a, Gfx942 };

/// Addresses that the executor makes up. They fit a buffer descriptor's 48 bits, and lie above
/// what Linux gives a process.
constexpr u64 kCodeAddress = 0x8100'0000'0000;
constexpr u64 kDataAddress = 0x8200'0000'0000;
constexpr u64 kKernargAddress = 0x8300'0000'0000;
constexpr u64 kPacketAddress = 0x8400'0000'0000;
constexpr u64 kQueueAddress = 0x8500'0000'0000;
constexpr u64 kHostcallAddress = 0x8600'0000'0000;
constexpr u64 kLdsAperture = u64(1) << 48;
constexpr u64 kScratchAperture = u64(2) << 48;

} // namespace executor
