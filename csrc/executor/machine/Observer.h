// Lets an analysis follow a launch. It changes nothing, so a seed replays with it or without.
#pragma once

#include "machine/Wave.h"

namespace executor {

/// A wave's pc is already past the instruction, and its scoreboard has yet to count it. Any of
/// these may throw Stop.
class Observer {
public:
  enum class LdsUse { Read, Write, Atomic, WriteFromGlobal };

  virtual ~Observer() = default;

  virtual void onStart(const Workgroup &) = 0;
  virtual void onEnd(const Workgroup &) = 0;
  virtual void onBarrierOpen(const Workgroup &) = 0;

  virtual void onLoad(const Wave &, const Access &, Level) = 0;
  virtual void onScalarLoad(const Wave &, u64 address, u32 size) = 0;
  /// These two come before the write. A posted atomic is one that returns nothing.
  virtual void onStore(const Wave &, const Access &, Level) = 0;
  virtual void onPostedAtomic(const Wave &, const Access &, const Atomic &) = 0;
  /// `changed` are the lanes that have changed memory.
  virtual void onAtomic(const Wave &, const Access &, u64 changed) = 0;
  virtual void onLds(const Wave &, const Access &, LdsUse) = 0;

  virtual void onInvalidate(const Wave &) = 0;
  virtual void onScalarInvalidate(const Wave &) = 0;
  virtual void onWriteBack(const Wave &) = 0;
};

} // namespace executor
