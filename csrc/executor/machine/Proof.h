// Proves a deadlock by finding a state that comes back.
//
// With no write in flight and no wave held back, it runs rounds in which every wave that can run
// takes one turn. A round then depends on the state alone, so a state that comes back will do so
// for ever. States are compared in full with a checkpoint, which moves on after 8, 16, 32, ...
// rounds.
//
// Workgroups meet only in global memory. While that stands still, each may come back in its own
// time. A wait that counts its trips comes back in all but the count, which `Relevance` sets aside.
#pragma once

#include "machine/Machine.h"

namespace executor {

class Proof {
public:
  enum Finding { Nothing, Deadlock, StuckWait, Livelock };

  explicit Proof(Machine &machine) : machine(machine), memory(machine.memory) {}

  /// Runs for about `budget` wave-instructions at most. The launch can go on from where it stops.
  Finding search(u64 budget);

private:
  struct Checkpoint {
    Workgroup *group;
    std::vector<Registers> waves;
    std::vector<u8> lds;
    bool hasComeBack = false, hasComeBackButForCounts = false;

    bool matches() const;
    bool matchesWhere(const Relevance &relevance) const;
  };

  Finding runRounds(u64 budget);
  bool runRound();
  void takeCheckpoint();
  Finding compare();
  Finding compareExactly();
  bool isStuck();
  std::string describeCaches() const;

  Machine &machine;
  Memory &memory;
  std::vector<Checkpoint> checkpoints;
  u64 changes = 0, clockReads = 0;
  std::string caches;
  std::optional<Relevance> relevance;
  u64 footprintVersion = 0, staleDrops = 0;
};

} // namespace executor
