#pragma once

#include "program/Program.h"

#include <algorithm>

namespace executor {

/// Those of an MI250's die and of an MI300X.
constexpr u32 computeUnitsOf(Chip chip) { return chip == Chip::Gfx942 ? 304 : 104; }
constexpr u32 kSimdsEach = 4, kWavesEachSimd = 8;
constexpr u32 kMaxDefaultResident = computeUnitsOf(Chip::Gfx942) * kSimdsEach * kWavesEachSimd;

constexpr u32 kLdsGranule = 512;
/// The LDS that a workgroup is given when its launch asks for `dynamicSize` bytes.
inline u64 allottedLds(const Program &program, u64 dynamicSize) {
  return (program.metadata.staticLdsSize + dynamicSize + kLdsGranule - 1) & -u64(kLdsGranule);
}

/// How many workgroups of a kernel the chip holds at once: as many as each compute unit has wave
/// slots, registers, barriers and LDS for.
inline u32 workgroupsThatFit(const Program &program, u64 dynamicLdsSize, u64 ldsLimit) {
  constexpr u32 kVgprsEachSimd = 512, kVgprGranule = 8, kSgprsEachSimd = 800, kBarriers = 16;
  const Metadata &metadata = program.metadata;
  u32 vgprs = (std::max(metadata.vgprCount, 1u) + kVgprGranule - 1) & -kVgprGranule;
  u32 wavesEachSimd = std::min(
      {kWavesEachSimd, kVgprsEachSimd / vgprs, kSgprsEachSimd / std::max(metadata.sgprCount, 1u)});
  u32 waves = (metadata.workgroupSize + kLanes - 1) / kLanes;
  u64 each = kSimdsEach * wavesEachSimd / waves;
  if (waves > 1)
    each = std::min<u64>(each, kBarriers);
  if (u64 lds = allottedLds(program, dynamicLdsSize))
    each = std::min(each, ldsLimit / lds);
  return computeUnitsOf(program.chip) * std::max<u64>(each, 1);
}

} // namespace executor
