// LDS instructions, and the lane shuffles that use LDS's hardware. They take effect in issue order.

#include "isa/Transfer.h"
#include "machine/Observer.h"

namespace executor {
namespace {

constexpr u32 kOffset = modifierSet({Modifier::Offset});
constexpr u32 kTwoOffsets = modifierSet({Modifier::Offset0, Modifier::Offset1});

struct LdsTransfer {
  Transfer transfer;
  u16 stride = 0; // The unit of `offset0` and `offset1`, or 0 if there is one access.

  unsigned count() const { return stride ? 2 : 1; }
  u32 offset(const Instruction &instruction, unsigned which) const {
    return stride ? u32(instruction.get(which ? Modifier::Offset1 : Modifier::Offset0)) * stride
                  : instruction.get(Modifier::Offset);
  }
};

/// Shows the observer the lanes that are in range. A write has `data`.
[[gnu::noinline]] void observe(Wave &wave, Observer::LdsUse use, const u32 *addresses, u32 offset,
                               Transfer transfer, const u32 *data = nullptr) {
  Access access;
  access.lanes = 0, access.size = transfer.size;
  u64 limit = wave.group->lds.size();
  for (size_t lane = 0; lane < kLanes; ++lane) {
    access.addresses[lane] = addresses[lane] + offset;
    access.lanes |= u64(access.addresses[lane] + transfer.size <= limit) << lane;
  }
  access.lanes &= wave.exec();
  if (data)
    transfer.fromRegisters(data, access.lanes, access);
  wave.group->observer->onLds(wave, access, use);
}

template <unsigned Size> void read(Wave &wave, const Instruction &instruction) {
  const auto &form = instruction.opcode->kept<LdsTransfer>();
  constexpr unsigned dwords = (Size + 3) / 4;
  u32 addresses[kLanes]; // The output may overwrite them.
  std::memcpy(addresses, wave.vgpr(instruction[1].index), sizeof addresses);
  const u8 *lds = wave.group->lds.data();
  u64 limit = wave.group->lds.size();
  for (unsigned which = 0; which < form.count(); ++which) {
    u32 *output = wave.vgpr(instruction[0].index + which * dwords);
    u32 offset = form.offset(instruction, which);
    if (wave.group->observer)
      observe(wave, Observer::LdsUse::Read, addresses, offset, form.transfer);
    forEachLane(wave.exec(), [&, transfer = form.transfer](size_t lane) {
      u32 words[dwords] = {};
      if (u64 address = addresses[lane] + offset; address + Size <= limit)
        std::memcpy(words, lds + address, Size);
      for (unsigned i = 0; i < dwords; ++i)
        output[i * kLanes + lane] = Size < 4 ? transfer.widen(words[i], output[lane]) : words[i];
    });
  }
  ++wave.group->counters.lds;
  wave.scoreboard.issue(Scoreboard::Lds, &instruction[0]);
}

template <unsigned Size> void write(Wave &wave, const Instruction &instruction) {
  const auto &form = instruction.opcode->kept<LdsTransfer>();
  constexpr unsigned dwords = (Size + 3) / 4;
  const u32 *addresses = wave.vgpr(instruction[0].index);
  unsigned shift = form.transfer.part == Transfer::HighHalf ? 16 : 0;
  for (unsigned which = 0; which < form.count(); ++which) {
    const u32 *data = wave.vgpr(instruction[1 + which].index);
    u32 offset = form.offset(instruction, which);
    if (wave.group->observer)
      observe(wave, Observer::LdsUse::Write, addresses, offset, form.transfer, data);
    for (unsigned lane : LanesOf(wave.exec()))
      if (u8 *bytes = ldsAt(*wave.group, addresses[lane] + offset, Size, true))
        for (unsigned i = 0; i < dwords; ++i) {
          u32 word = data[i * kLanes + lane] >> shift;
          std::memcpy(bytes + 4 * i, &word, std::min(Size, 4u));
        }
  }
  ++wave.group->counters.lds;
  wave.group->unit.synchronise();
  wave.scoreboard.issue(Scoreboard::Lds);
}

/// Operands: [output,] address, [expected,] data.
void update(Wave &wave, const Instruction &instruction) {
  const auto &atomic = instruction.opcode->kept<Atomic>();
  bool returns = instruction[0].isOutput;
  const u32 *addresses = wave.vgpr(instruction[returns].index);
  const u32 *expected = wave.vgpr(instruction[returns + 1].index);
  const u32 *data = wave.vgpr(instruction[instruction.operandCount - 1].index);
  if (wave.group->observer)
    observe(wave, Observer::LdsUse::Atomic, addresses, instruction.get(Modifier::Offset),
            {atomic.size});
  for (unsigned lane : LanesOf(wave.exec())) {
    u32 address = addresses[lane] + instruction.get(Modifier::Offset);
    u64 old = applyLocally(atomic, ldsAt(*wave.group, address, atomic.size, true),
                           laneOf(data, lane, atomic.size), laneOf(expected, lane, atomic.size));
    for (unsigned i = 0; returns && i < instruction[0].dwords; ++i)
      wave.vgpr(instruction[0].index + i)[lane] = old >> 32 * i;
  }
  ++wave.group->counters.lds;
  wave.group->unit.synchronise();
  wave.scoreboard.issue(Scoreboard::Lds, returns ? &instruction[0] : nullptr);
}

void finishShuffle(Wave &wave, const Instruction &instruction, const u32 *values) {
  writeLanes(wave.vgpr(instruction[0].index), values, wave.exec());
  wave.scoreboard.issue(Scoreboard::Lds, &instruction[0]);
}

/// Each lane reads the last operand in lane `sourceOf(lane)`. A lane that is off gives zero.
template <class F> void pull(Wave &wave, const Instruction &instruction, F sourceOf) {
  const u32 *data = wave.vgpr(instruction[instruction.operandCount - 1].index);
  u64 exec = wave.exec();
  u32 values[kLanes];
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    unsigned source = sourceOf(lane) % kLanes;
    values[lane] = exec >> source & 1 ? data[source] : 0;
  }
  finishShuffle(wave, instruction, values);
}

void permuteBackward(Wave &wave, const Instruction &instruction) {
  const u32 *addresses = wave.vgpr(instruction[1].index);
  u32 offset = instruction.get(Modifier::Offset);
  pull(wave, instruction, [&](unsigned lane) { return (addresses[lane] + offset) / 4; });
}

void permuteForward(Wave &wave, const Instruction &instruction) {
  u32 values[kLanes] = {};
  for (unsigned lane : LanesOf(wave.exec())) {
    u32 address = wave.vgpr(instruction[1].index)[lane] + instruction.get(Modifier::Offset);
    values[address / 4 % kLanes] = wave.vgpr(instruction[2].index)[lane];
  }
  finishShuffle(wave, instruction, values);
}

void swizzle(Wave &wave, const Instruction &instruction) {
  u32 pattern = instruction.get(Modifier::Offset);
  if (pattern >= 0xc000)
    throw Stop{Outcome::Unsupported, "the executor does not model rotating and FFT swizzles"};
  pull(wave, instruction, [&](unsigned lane) {
    if (pattern & 0x8000)
      return (lane & ~3) | (pattern >> 2 * (lane & 3) & 3);
    return (lane & 32) | ((((lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31);
  });
}

template <unsigned Size>
void addRead(Table &table, const char *name, u16 stride = 0, bool isSigned = false,
             Transfer::Part part = Transfer::Whole) {
  LdsTransfer form = {{Size, isSigned, part}, stride};
  Slot output = vgprs(form.transfer.dwords() * form.count()).output();
  table.add(name, read<Size>, {output, vgprs(1)}, Shared | ReadsLds, stride ? kTwoOffsets : kOffset)
      .keep(form);
}

template <unsigned Size>
void addWrite(Table &table, const char *name, u16 stride = 0,
              Transfer::Part part = Transfer::Whole) {
  LdsTransfer form = {{Size, false, part}, stride};
  Slots slots(1 + form.count(), vgprs(form.transfer.dwords()));
  slots[0] = vgprs(1);
  table.add(name, write<Size>, slots, Shared, stride ? kTwoOffsets : kOffset).keep(form);
}

void addAtomic(Table &table, const NamedAtomic &named, bool returns) {
  std::string name = std::string("ds_") + named.ldsName;
  name.replace(name.find('*'), 1, returns ? "_rtn" : "");
  Slot data = vgprs(named.atomic.size / 4);
  Slots slots(2 + returns + named.atomic.compares, data);
  slots[0] = data.output();
  slots[returns] = vgprs(1);
  table.add(name, update, slots, Shared | (returns ? ReadsLds : 0), kOffset).keep(named.atomic);
}

} // namespace

void addLdsOps(Table &table) {
  addRead<1>(table, "ds_read_u8");
  addRead<1>(table, "ds_read_i8", 0, true);
  addRead<2>(table, "ds_read_u16");
  addRead<2>(table, "ds_read_i16", 0, true);
  addRead<1>(table, "ds_read_u8_d16", 0, false, Transfer::LowHalf);
  addRead<1>(table, "ds_read_i8_d16", 0, true, Transfer::LowHalf);
  addRead<2>(table, "ds_read_u16_d16", 0, false, Transfer::LowHalf);
  addRead<1>(table, "ds_read_u8_d16_hi", 0, false, Transfer::HighHalf);
  addRead<1>(table, "ds_read_i8_d16_hi", 0, true, Transfer::HighHalf);
  addRead<2>(table, "ds_read_u16_d16_hi", 0, false, Transfer::HighHalf);
  addRead<4>(table, "ds_read_b32");
  addRead<8>(table, "ds_read_b64");
  addRead<12>(table, "ds_read_b96");
  addRead<16>(table, "ds_read_b128");
  addRead<4>(table, "ds_read2_b32", 4);
  addRead<8>(table, "ds_read2_b64", 8);
  addRead<4>(table, "ds_read2st64_b32", 4 * 64);
  addRead<8>(table, "ds_read2st64_b64", 8 * 64);
  addWrite<1>(table, "ds_write_b8");
  addWrite<2>(table, "ds_write_b16");
  addWrite<1>(table, "ds_write_b8_d16_hi", 0, Transfer::HighHalf);
  addWrite<2>(table, "ds_write_b16_d16_hi", 0, Transfer::HighHalf);
  addWrite<4>(table, "ds_write_b32");
  addWrite<8>(table, "ds_write_b64");
  addWrite<12>(table, "ds_write_b96");
  addWrite<16>(table, "ds_write_b128");
  addWrite<4>(table, "ds_write2_b32", 4);
  addWrite<8>(table, "ds_write2_b64", 8);
  addWrite<4>(table, "ds_write2st64_b32", 4 * 64);
  addWrite<8>(table, "ds_write2st64_b64", 8 * 64);
  for (const NamedAtomic &named : atomics())
    for (bool returns : {false, true})
      addAtomic(table, named, returns);

  Slot output = vgprs(1).output();
  table.add("ds_bpermute_b32", permuteBackward, {output, vgprs(1), vgprs(1)}, 0, kOffset);
  table.add("ds_permute_b32", permuteForward, {output, vgprs(1), vgprs(1)}, 0, kOffset);
  table.add("ds_swizzle_b32", swizzle, {output, vgprs(1)}, 0, kOffset);
}

} // namespace executor
