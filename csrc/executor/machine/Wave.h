// The state of waves and workgroups: what instructions read and write.
#pragma once

#include "machine/ComputeUnit.h"
#include "machine/Scoreboard.h"
#include "program/Instruction.h"

namespace executor {

class Host;
class Observer;
struct Program;
struct Workgroup;

struct Counters {
  u64 instructions = 0, barriers = 0, divergentBarriers = 0;
  u64 loads = 0, stores = 0, atomics = 0, atomicLanes = 0, lds = 0, cacheControls = 0;
  u64 clockReads = 0;
};

/// What decides a wave's future, given its workgroup's LDS and global memory.
struct Registers {
  enum State : u8 { Ready, AtBarrier, Napping, Finished };

  u32 pc = 0;
  State state = Ready;
  std::array<u32, kSgprs> sgpr = {};
  std::vector<u32> vgprs;  // A register's 64 lanes lie together.
  std::vector<u8> scratch; // A lane's bytes lie together.
};

/// What an instruction read from a buffer, to say what a deadlock waits on.
struct Reading {
  struct Lane {
    u64 address;
    std::array<u8, Access::kMaxSize> bytes;
  };
  u32 size = 0;
  std::vector<Lane> lanes;
};

/// An instruction's latest poll, as its first lane made it.
struct PollCount {
  u32 pc, size;
  u64 address, seen;
  /// How often in a row the instruction has polled that address.
  u64 count;
};

struct Wave : Registers {
  Workgroup *group = nullptr;
  u32 index = 0;
  u64 threads = 0; // The lanes that hold a thread.
  Scoreboard scoreboard;

  /// Recent polls by pc, to notice one that keeps giving the same answer.
  struct Poll {
    u64 digest;
    u32 repeats;
  };
  std::array<Poll, 8> polls = {};
  u64 polledLine = 0;
  std::vector<PollCount> pollCounts;
  /// Since its last turn began: it was woken from a nap, or its atomic overtook a write in flight.
  bool hasNapped = false, hasOvertaken = false;

  Reading lastRead;
  /// While a proof watches: the global memory that its latest instruction addressed.
  Extent touched;

  u32 *vgpr(unsigned index) { return &vgprs[index * kLanes]; }
  u64 pair(unsigned index) const { return sgpr[index] | u64(sgpr[index + 1]) << 32; }
  void setPair(unsigned index, u64 value) { sgpr[index] = value, sgpr[index + 1] = value >> 32; }
  u64 exec() const { return pair(kExec); }

  /// Reads an operand that is not a vector register. `off` reads as zero.
  u64 scalar(const Operand &operand) const {
    if (operand.kind != Operand::Sgpr)
      return operand.value;
    return operand.dwords == 1 ? sgpr[operand.index] : pair(operand.index);
  }
  void setScalar(const Operand &operand, u64 value) {
    if (operand.dwords == 1)
      sgpr[operand.index] = value;
    else
      setPair(operand.index, value);
  }
};

/// Each workgroup has a compute unit to itself.
struct Workgroup {
  Workgroup(const Program &program, Memory &memory, Counters &counters, u32 number)
      : program(program), memory(memory), counters(counters), number(number), unit(memory, number) {
  }

  const Program &program;
  Memory &memory;
  Counters &counters;
  u32 number; // In dispatch order.
  std::array<u32, 3> id = {};
  ComputeUnit unit;
  Host *host = nullptr;
  Observer *observer = nullptr; // Null unless someone watches.
  std::vector<u8> lds;
  std::vector<Wave> waves;
  u32 unfinished = 0, atBarrier = 0;
};

/// Writes `values` to the given lanes of one vector register.
inline void writeLanes(u32 *__restrict to, const u32 *__restrict values, u64 lanes) {
  if (lanes == kAllLanes) {
#pragma GCC unroll 8 // One call of memcpy would cost more than the copy.
    for (unsigned lane = 0; lane < kLanes; lane += 8)
      std::memcpy(to + lane, values + lane, 32);
  } else {
    for (unsigned lane : LanesOf(lanes))
      to[lane] = values[lane];
  }
}

} // namespace executor
