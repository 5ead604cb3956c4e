// What the audit's rules need to know about a module of LLVM IR, as plain data.
// python/triton_hcu_fix/_analysis.pyi documents each field.

#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace hcu::analysis {

/// (file, line, column), innermost first.
using Trace = std::vector<std::tuple<std::string, unsigned, unsigned>>;

enum class Kind {
  Barrier,
  LaneExchange,
  SharedLoad,
  SharedStore,
  Load,
  Store,
  Atomic,
  Fence,
  Call,
};

inline bool isGlobalAccess(Kind kind) {
  return kind == Kind::Load || kind == Kind::Store || kind == Kind::Atomic;
}

struct Effect {
  Kind kind;
  int block = 0;
  int trace = 0;
  bool isFresh = false;
  bool acquires = false;
  bool releases = false;
  bool isSwap = false;
  bool isUsed = false;
  bool inOtherWaves = true;
  int halves = 0;
  int base = -1;
  int callee = -1;
};

struct Block {
  std::vector<int> successors;
  int trace = 0;
  bool isDivergent = false;
};

struct Loop {
  std::vector<int> blocks;
  std::vector<int> entries;
  std::vector<Effect> steering;
  int gateway = 0;
  int trace = 0;
  bool isEndless = false;
  bool makesProgress = false;
};

struct Link {
  int effect;
  int block;
};

struct Function {
  std::string name;
  int trace = 0;
  bool isKernel = false;
  bool hasBarrier = false;
  bool acquires = false;
  bool releases = false;
  std::vector<Block> blocks;
  std::vector<Effect> effects;
  std::vector<Loop> loops;
  std::vector<Link> divergentBarriers;
  std::vector<Link> scalarLoads;
  std::vector<Link> missingResults;
};

struct Summary {
  std::vector<Function> functions;
  /// Index 0 is the empty trace.
  std::vector<Trace> traces{1};
  unsigned threads = 0;
};

/// Fills `summary`, or returns why the text cannot be read. Never ends the process.
std::optional<std::string> summarize(const std::string &text, unsigned waveSize, Summary &summary);

} // namespace hcu::analysis
