// Which registers still wait for a load, as `s_waitcnt` counts them.
//
// A load's value is written at once. The scoreboard only makes it a fault to touch it too early.
#pragma once

#include "program/Instruction.h"

namespace executor {

class Scoreboard {
public:
  /// Vector memory and LDS each finish in order. Scalar loads finish in any order.
  enum Queue { Vector, Lds, Scalar };
  static constexpr unsigned kDepth = 64;

  /// Counts one operation, which fills `output` if that is not null.
  void issue(Queue which, const Operand *output = nullptr) {
    waitFor(which, kDepth - 1); // A full counter stalls the wave.
    Ring &ring = rings[which];
    Entry &entry = ring.entries[ring.issued++ % kDepth];
    entry = output ? Entry{idOf(*output), output->dwords} : Entry{};
    for (unsigned i = 0; i < entry.count; ++i)
      ++pending[entry.first + i];
    waiting += entry.count;
  }

  /// Completes all but the newest `allowed` operations.
  void waitFor(Queue which, unsigned allowed) {
    Ring &ring = rings[which];
    while (ring.issued - ring.completed > allowed) {
      Entry entry = ring.entries[ring.completed++ % kDepth];
      for (unsigned i = 0; i < entry.count; ++i)
        --pending[entry.first + i];
      waiting -= entry.count;
    }
  }

  u64 issued(Queue which) const { return rings[which].issued; }
  u64 completed(Queue which) const { return rings[which].completed; }

  /// The first operand that a load has yet to fill, or -1. One load may overwrite another's result.
  int firstUnready(const Instruction &instruction) const {
    if (!waiting)
      return -1;
    for (unsigned position = 0; position < instruction.operandCount; ++position) {
      const Operand &operand = instruction[position];
      if (!(operand.kind & (Operand::Sgpr | Operand::Vgpr)))
        continue;
      for (unsigned i = 0; i < operand.dwords; ++i)
        if (pending[idOf(operand) + i] && !(operand.isOutput && instruction.is(Shared)))
          return position;
    }
    return -1;
  }

private:
  struct Entry {
    u16 first, count;
  };
  struct Ring {
    u64 issued = 0, completed = 0;
    Entry entries[kDepth];
  };

  static u16 idOf(const Operand &operand) {
    return operand.index + (operand.kind == Operand::Vgpr ? kSgprs : 0);
  }

  unsigned waiting = 0;
  Ring rings[3];
  u8 pending[kSgprs + 2 * kVgprs] = {};
};

} // namespace executor
