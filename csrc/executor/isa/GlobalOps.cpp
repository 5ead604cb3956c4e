// Global, flat, buffer and scratch instructions.

#include "isa/Simd.h"
#include "isa/Transfer.h"
#include "machine/Host.h"
#include "machine/Observer.h"
#include "program/Program.h"

namespace executor {
namespace {

using M = Modifier;

enum class Form : u8 { Global, Flat, Scratch, Buffer };
enum class Action : u8 { Load, LoadToLds, Store, Atomic };

struct MemoryOp {
  Atomic atomic;
  Transfer transfer;
  Form form;
  Action action;
};

/// Where an instruction's operands stand. A buffer instruction starts with its data, which is also
/// an atomic's output. The others go: [output,] vector address, [data,] [scalar address].
struct Layout {
  Layout(const MemoryOp &op, const Instruction &instruction) {
    toLds =
        op.action == Action::LoadToLds || (op.action == Action::Load && instruction.has(M::Lds));
    hasData = op.action == Action::Store || op.action == Action::Atomic;
    returns = op.action == Action::Atomic ? instruction.has(M::Glc) : !hasData && !toLds;
    address = op.form == Form::Buffer ? !toLds : returns;
    data = op.form == Form::Buffer ? 0 : address + 1;
    base = address + 1 + (hasData && op.form != Form::Buffer);
  }
  bool toLds, hasData, returns;
  unsigned address, data, base;
};

Slots slotsOf(const Instruction &instruction) {
  const auto &op = instruction.opcode->kept<MemoryOp>();
  Layout layout(op, instruction);
  Slots slots(layout.base + (op.form == Form::Buffer ? 2 : op.form != Form::Flat));
  if (layout.returns)
    slots[0] = vgprs(op.transfer.dwords()).output();
  if (layout.hasData)
    slots[layout.data] = vgprs(op.transfer.dwords() * (1 + op.atomic.compares));
  switch (op.form) {
  case Form::Global:
    slots[layout.address] = vgprs(instruction[layout.base].kind == Operand::Off ? 2 : 1);
    slots[layout.base] = sgprs(2).orOff();
    break;
  case Form::Flat:
    slots[layout.address] = vgprs(2);
    break;
  case Form::Scratch:
    slots[layout.address] = vgprs(1).orOff();
    slots[layout.base] = sgprs(1).orOff();
    break;
  case Form::Buffer:
    slots[layout.address] = instruction.has(M::Offen) ? vgprs(1) : Slot{Operand::Off, Type::B32, 0};
    slots[layout.base] = sgprs(4);
    slots[layout.base + 1] = scalarSource(Type::B32);
  }
  return slots;
}

/// The range that Triton gives every buffer, and the offset that it gives a masked lane.
constexpr u32 kTritonRange = 0x7ffffffe, kTritonMasked = 0x80000000;
constexpr u32 kMaxFixedOffset = 4095;

/// One execution of a vector memory instruction. It sorts the active lanes by what they address.
class Request {
public:
  Request(Wave &wave, const Instruction &instruction);
  void load();
  void store();
  void update();
  Extent extent() const { return access.extentOf(access.lanes | local | clipped); }

private:
  void addressBuffer(const u32 *offsets);
  void checkDropped(u64 base, u64 lanes);
  void addressFlat();
  u8 *localBytes(unsigned lane, bool isWrite);
  template <class F> void accessClipped(F perform);
  void zeroLanesOutOfRange();
  void sendToLds();
  void observeFlatLds(Observer::LdsUse use);
  void noteReading();
  void finish(bool isPoll);

  Wave &wave;
  Workgroup &group;
  const Instruction &instruction;
  const MemoryOp &op;
  const Layout layout;
  const u64 exec;
  Access access;   // Its lanes go to global memory.
  u64 local = 0;   // These go to LDS, scratch or the host, by their address.
  u64 clipped = 0; // These have only their first `clippedSize` bytes inside a buffer's range.
  u8 clippedSize[kLanes];
};

Request::Request(Wave &wave, const Instruction &instruction)
    : wave(wave), group(*wave.group), instruction(instruction),
      op(instruction.opcode->kept<MemoryOp>()), layout(op, instruction), exec(wave.exec()) {
  static constexpr u32 kZeros[kLanes] = {};
  const Operand &address = instruction[layout.address];
  const u32 *vector = address.kind == Operand::Vgpr ? wave.vgpr(address.index) : kZeros;
  access.lanes = exec, access.size = op.transfer.size;
  if (op.form == Form::Buffer) {
    addressBuffer(vector);
    return;
  }
  u64 start = i64(instruction.get(M::Offset)) + wave.scalar(instruction[layout.base]);
  u64 *addresses = access.addresses;
  if (op.form == Form::Scratch)
    forEachLane(exec, [=](size_t i) { addresses[i] = kScratchAperture + u32(start + vector[i]); });
  else if (address.dwords == 2)
    forEachLane(exec,
                [=](size_t i) { addresses[i] = start + join(vector[i], vector[i + kLanes]); });
  else
    forEachLane(exec, [=](size_t i) { addresses[i] = start + vector[i]; });
  if (op.form != Form::Global || (exec && Host::owns(addresses[firstLane(exec)])))
    addressFlat();
}

void Request::addressFlat() {
  for (unsigned lane : LanesOf(exec))
    if (u64 aperture = access.addresses[lane] >> 32 << 32;
        aperture == kLdsAperture || aperture == kScratchAperture || Host::owns(aperture))
      local |= u64(1) << lane;
  access.lanes &= ~local;
}

/// A lane whose offset is out of range reads zero and writes nothing. The scalar offset is not
/// checked.
void Request::addressBuffer(const u32 *offsets) {
  const u32 *descriptor = &wave.sgpr[instruction[layout.base].index];
  u32 scalarOffset = wave.scalar(instruction[layout.base + 1]), range = descriptor[2];
  u32 fixedOffset = instruction.get(M::Offset);
  if (bool addsLane = descriptor[3] >> 23 & 1; addsLane) {
    // The scratch descriptor: scalar offsets count the bytes of all lanes.
    u32 start = (descriptor[0] + scalarOffset) / kLanes + fixedOffset;
    for (unsigned lane : LanesOf(exec))
      access.addresses[lane] = kScratchAperture + u32(start + offsets[lane]);
    local = exec, access.lanes = 0;
    return;
  }
  if (descriptor[1] >> 31)
    throw Stop{Outcome::Unsupported, "the executor does not model swizzled buffers"};
  u64 base = join(descriptor[0], descriptor[1] & 0xffff) + scalarOffset;
  u64 outside = 0, size = access.size;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    u64 offset = u32(offsets[lane] + fixedOffset);
    access.addresses[lane] = base + offset;
    outside |= u64(i64(offset + size) > i64(range)) << lane;
  }
  access.lanes &= ~outside;
  if (range == kTritonRange && (outside & exec))
    checkDropped(base, outside & exec);
  if (size <= 4 || op.action == Action::Atomic)
    return;
  for (unsigned lane : LanesOf(outside & exec))
    if (u32 offset = offsets[lane] + fixedOffset; offset < range && range - offset >= 4)
      clipped |= u64(1) << lane, clippedSize[lane] = (range - offset) & ~3;
}

/// The chip drops these lanes in silence. Those that Triton did not mask have a negative index,
/// which is the kernel's fault if it leads outside the buffers.
void Request::checkDropped(u64 base, u64 lanes) {
  bool isWrite = layout.hasData;
  for (unsigned lane : LanesOf(lanes))
    if (u32 offset = access.addresses[lane] - base; offset - kTritonMasked > kMaxFixedOffset)
      group.memory.regionOf(base + i64(i32(offset)), access.size, isWrite);
}

[[gnu::noinline]] u8 *Request::localBytes(unsigned lane, bool isWrite) {
  u64 offset = u32(access.addresses[lane]), size = wave.scratch.size() / kLanes;
  if (Host::owns(access.addresses[lane])) {
    ++group.memory.changes; // A proof does not compare the host's state.
    return group.host->bytesAt(access.addresses[lane], access.size);
  }
  if (access.addresses[lane] < kScratchAperture)
    return ldsAt(group, offset, access.size, isWrite);
  if (offset + access.size > size)
    throw Stop{Outcome::Fault, "access to scratch at " + std::to_string(offset) +
                                   ", past a thread's " + std::to_string(size) + " bytes"};
  return &wave.scratch[lane * size + offset];
}

template <class F> void Request::accessClipped(F perform) {
  u64 lanes = access.lanes;
  for (unsigned lane : LanesOf(clipped)) {
    access.lanes = u64(1) << lane, access.size = clippedSize[lane];
    perform();
  }
  access.lanes = lanes, access.size = op.transfer.size;
}

void Request::zeroLanesOutOfRange() {
  if (exec != access.lanes)
    std::memset(access.data, 0, sizeof access.data);
}

void Request::load() {
  Level level = Level::L1;
  if (group.memory.chip == Chip::Gfx90a ? instruction.has(M::Glc) : instruction.has(M::Sc1))
    level = Level::Memory;
  else if (group.memory.chip == Chip::Gfx942 && instruction.has(M::Slc))
    level = Level::L2;
  zeroLanesOutOfRange();
  auto perform = [&] {
    group.unit.load(access, level, group.program.hasCompareAndSwap);
    if (group.observer)
      group.observer->onLoad(wave, access, level);
  };
  perform();
  accessClipped(perform);
  for (unsigned lane : LanesOf(local))
    if (const u8 *bytes = localBytes(lane, false))
      std::memcpy(access.data[lane], bytes, access.size);
    else
      std::memset(access.data[lane], 0, access.size);
  group.counters.loads += access.lanes != 0;
  observeFlatLds(Observer::LdsUse::Read);
  noteReading();
  if (layout.toLds)
    sendToLds();
  finish(level != Level::L1 && !layout.toLds);
}

[[gnu::noinline]] void Request::sendToLds() {
  u32 stride = access.size <= 4 ? 4 : 16;
  u32 start = (wave.sgpr[kM0] & 0x3ffff) + instruction.get(M::Offset);
  access.lanes = 0;
  for (unsigned lane : LanesOf(exec)) {
    if (access.size < 4) {
      u32 word;
      std::memcpy(&word, access.data[lane], 4);
      word = op.transfer.widen(word, 0);
      std::memcpy(access.data[lane], &word, 4);
    }
    access.addresses[lane] = u32(start + lane * stride);
    access.lanes |= u64(ldsAt(group, access.addresses[lane], stride, true) != nullptr) << lane;
  }
  access.size = std::max(access.size, 4u);
  ++group.counters.lds;
  if (group.observer)
    group.observer->onLds(wave, access, Observer::LdsUse::WriteFromGlobal);
  group.unit.storeToLds(access, group.lds.data(), wave.index,
                        wave.scoreboard.issued(Scoreboard::Vector));
}

void Request::store() {
  op.transfer.fromRegisters(wave.vgpr(instruction[layout.data].index), exec, access);
  Level level = instruction.has(M::Sc1) ? Level::Memory : Level::L2;
  auto perform = [&] {
    if (group.observer)
      group.observer->onStore(wave, access, level);
    group.unit.store(access, level, wave.index, wave.scoreboard.issued(Scoreboard::Vector));
  };
  perform();
  accessClipped(perform);
  for (unsigned lane : LanesOf(local))
    if (u8 *bytes = localBytes(lane, true))
      std::memcpy(bytes, access.data[lane], access.size);
  group.counters.stores += access.lanes != 0;
  observeFlatLds(Observer::LdsUse::Write);
  finish(false);
}

void Request::update() {
  const Atomic &atomic = op.atomic;
  const u32 *data = wave.vgpr(instruction[layout.data].index);
  const u32 *expected = data + atomic.compares * op.transfer.dwords() * kLanes;
  if (layout.returns)
    zeroLanesOutOfRange();
  for (unsigned lane : LanesOf(access.lanes)) {
    u64 operands[] = {laneOf(data, lane, atomic.size), laneOf(expected, lane, atomic.size)};
    std::memcpy(access.data[lane], operands, sizeof operands);
  }
  u64 changed = 0;
  bool isInFlight = false;
  if (group.observer && !layout.returns)
    group.observer->onPostedAtomic(wave, access, atomic);
  if (layout.returns)
    changed = group.unit.atomic(access, atomic, wave.index);
  else
    isInFlight = group.unit.postAtomic(access, atomic, wave.index,
                                       wave.scoreboard.issued(Scoreboard::Vector));
  wave.hasOvertaken |= access.lanes && !isInFlight && group.unit.hasWritesInFlight();
  for (unsigned lane : LanesOf(local)) {
    u64 old = applyLocally(atomic, localBytes(lane, true), laneOf(data, lane, atomic.size),
                           laneOf(expected, lane, atomic.size));
    std::memcpy(access.data[lane], &old, sizeof old);
  }
  if (local)
    group.host->serve();
  if (group.observer && layout.returns)
    group.observer->onAtomic(wave, access, changed);
  observeFlatLds(Observer::LdsUse::Atomic);
  if (layout.returns)
    noteReading();
  group.counters.atomics += access.lanes != 0;
  group.counters.atomicLanes += countBits(access.lanes);
  finish(layout.returns && !changed);
}

[[gnu::noinline]] void Request::observeFlatLds(Observer::LdsUse use) {
  if (!local || !group.observer)
    return;
  Access inLds = access;
  inLds.lanes = 0;
  for (unsigned lane : LanesOf(local))
    if ((inLds.addresses[lane] -= kLdsAperture) < group.lds.size() &&
        inLds.addresses[lane] + access.size <= group.lds.size())
      inLds.lanes |= u64(1) << lane;
  group.observer->onLds(wave, inLds, use);
}

/// Only a poll, or a load in a loop that may be a deadlock, is worth keeping whole.
void Request::noteReading() {
  if (!access.lanes)
    return;
  bool isWhole = group.memory.isWatched() || instruction.has(M::Glc) || instruction.has(M::Sc1);
  Reading &reading = wave.lastRead;
  reading.size = access.size;
  reading.lanes.clear();
  for (unsigned lane : LanesOf(isWhole ? access.lanes : access.lanes & -access.lanes))
    if (reading.lanes.empty() || reading.lanes.back().address != access.addresses[lane]) {
      reading.lanes.push_back({access.addresses[lane], {}});
      std::memcpy(reading.lanes.back().bytes.data(), access.data[lane], Access::kMaxSize);
    }
}

void countPoll(Wave &wave, const Access &access) {
  unsigned lane = firstLane(access.lanes);
  PollCount poll = {wave.pc - 1, std::min(access.size, 8u), access.addresses[lane], 0, 1};
  std::memcpy(&poll.seen, access.data[lane], poll.size);
  for (PollCount &old : wave.pollCounts)
    if (old.pc == poll.pc) {
      poll.count += old.address == poll.address ? old.count : 0;
      old = poll;
      return;
    }
  wave.pollCounts.push_back(poll);
}

/// A wave whose poll keeps giving the same answer naps until that line changes. That is only a
/// choice of schedule: it tells the scheduler that the wave waits, and saves running it.
void notePoll(Wave &wave, const Access &access) {
  u64 digest = 0, known = lowBits(8 * access.size);
  forEachLane(access.lanes, [&](size_t lane) {
    u64 value;
    std::memcpy(&value, access.data[lane], sizeof value);
    digest += value & known;
  });
  Memory &memory = wave.group->memory;
  wave.polledLine = memory.lineIdOf(access.addresses[firstLane(access.lanes)]);
  digest += (wave.polledLine << 20 | wave.pc) * 0x9e3779b97f4a7c15;
  Wave::Poll &poll = wave.polls[wave.pc % wave.polls.size()];
  poll = {digest, poll.digest == digest ? poll.repeats + 1 : 0};
  if (memory.napAfter && poll.repeats >= memory.napAfter)
    poll.repeats = 0, wave.state = Wave::Napping;
}

void Request::finish(bool isPoll) {
  if (layout.returns)
    op.transfer.toRegisters(access, exec, wave.vgpr(instruction[0].index));
  Operand output = instruction[0];
  output.dwords = layout.returns ? op.transfer.dwords() : 0;
  wave.scoreboard.issue(Scoreboard::Vector, &output);
  // Triton 3.7's LLVM expects lgkmcnt to count a global load to LDS, as it counts flat accesses.
  if (op.form == Form::Flat || (op.form == Form::Global && layout.toLds))
    wave.scoreboard.issue(Scoreboard::Lds);
  // A full counter completes the oldest write, too.
  group.unit.complete(wave.index, wave.scoreboard.completed(Scoreboard::Vector));
  if (isPoll && access.lanes)
    notePoll(wave, access), countPoll(wave, access);
}

template <void (Request::*Perform)()> void request(Wave &wave, const Instruction &instruction) {
  Request request(wave, instruction);
  if (wave.group->memory.isWatched())
    wave.touched = request.extent();
  (request.*Perform)();
}

void add(Table &table, const std::string &name, MemoryOp op) {
  Handler run = fastest<request<&Request::load>>();
  u32 traits = Shared | ReadsGlobal, modifiers = kCacheBits | modifierSet({M::Offset, M::Lds});
  if (op.action == Action::Store)
    run = fastest<request<&Request::store>>(), traits = Shared | WritesGlobal;
  if (op.action == Action::Atomic)
    run = fastest<request<&Request::update>>(), traits |= WritesGlobal;
  if (op.action == Action::Store || op.action == Action::Atomic)
    modifiers &= ~modifierSet({M::Lds});

  static constexpr const char *kPrefixes[] = {"global_", "flat_", "scratch_", "buffer_"};
  for (Form form : {Form::Global, Form::Flat, Form::Scratch, Form::Buffer}) {
    op.form = form;
    Opcode &opcode = table.add(kPrefixes[int(form)] + name, run, {}, traits,
                               modifiers | (form == Form::Buffer ? modifierSet({M::Offen}) : 0));
    opcode.slotsFor = slotsOf;
    opcode.keep(op);
  }
}

} // namespace

void addGlobalOps(Table &table) {
  auto load = [&](const std::string &name, Transfer transfer) {
    add(table, "load_" + name, {{}, transfer, {}, Action::Load});
    if (transfer.part == Transfer::Whole && transfer.size <= 4)
      add(table, "load_lds_" + name, {{}, transfer, {}, Action::LoadToLds});
  };
  auto store = [&](const std::string &name, Transfer transfer) {
    add(table, "store_" + name, {{}, transfer, {}, Action::Store});
  };
  load("ubyte", {1});
  load("sbyte", {1, true});
  load("ushort", {2});
  load("sshort", {2, true});
  load("ubyte_d16", {1, false, Transfer::LowHalf});
  load("sbyte_d16", {1, true, Transfer::LowHalf});
  load("short_d16", {2, false, Transfer::LowHalf});
  load("ubyte_d16_hi", {1, false, Transfer::HighHalf});
  load("sbyte_d16_hi", {1, true, Transfer::HighHalf});
  load("short_d16_hi", {2, false, Transfer::HighHalf});
  store("byte", {1});
  store("short", {2});
  store("byte_d16_hi", {1, false, Transfer::HighHalf});
  store("short_d16_hi", {2, false, Transfer::HighHalf});
  for (u8 dwords = 1; dwords <= 4; ++dwords) {
    load(dwordName(dwords), {u8(4 * dwords)});
    store(dwordName(dwords), {u8(4 * dwords)});
  }
  for (const NamedAtomic &named : atomics())
    add(table, std::string("atomic_") + named.globalName,
        {named.atomic, {named.atomic.size}, {}, Action::Atomic});
}

} // namespace executor
