// Vector clocks for grids of millions of workgroups.
//
// A clock is an immutable trie with a leaf for each workgroup that it has heard of. Clocks share
// their nodes, so passing one on costs nothing and adding to one costs a path.
#pragma once

#include "Support.h"

#include <array>
#include <utility>
#include <vector>

namespace executor {

/// A wave numbers its accesses from 1. These are the latest that are known to have got so far.
struct Progress {
  u32 issued = 0;
  u32 loaded = 0;
  u32 stored = 0;  // In its L2.
  u32 flushed = 0; // Where every compute unit can see it.
};

/// What one release tells about the waves of its own workgroup.
struct Release {
  std::vector<Progress> waves;
  u32 wave, pc;
};

class Clock {
public:
  Clock() = default;
  Clock(const Clock &other) : Clock(other.node) {}
  Clock(Clock &&other) noexcept : node(std::exchange(other.node, nullptr)) {}
  Clock &operator=(Clock other) noexcept {
    std::swap(node, other.node);
    return *this;
  }
  ~Clock() {
    if (node && --node->references == 0)
      destroy();
  }

  /// A clock that is only a leaf. `with` puts it in its place.
  static Clock leafOf(Release release);
  /// How many levels a trie needs above its leaves.
  static unsigned heightFor(u64 workgroups);
  /// The memory that this thread's clocks take.
  static size_t bytesInUse();

  explicit operator bool() const { return node; }
  bool operator==(const Clock &other) const { return node == other.node; }

  const Release *find(u32 workgroup) const;
  Progress progressOf(u32 workgroup, u32 wave) const {
    const Release *release = find(workgroup);
    return release ? release->waves[wave] : Progress();
  }
  /// Returns one of the two if it already holds the other.
  Clock joined(const Clock &other) const;
  Clock with(u32 workgroup, const Clock &leaf, unsigned height) const;

private:
  struct Node {
    u32 references;
    u8 height;
  };
  struct Leaf;
  struct Branch;

  explicit Clock(Node *node) : node(node) {
    if (node)
      ++node->references;
  }
  void destroy();
  Leaf &leaf() const;
  Branch &branch() const;
  Clock joinedLeaves(const Clock &other) const;
  static Clock grown(Branch branch, const Clock &parent, const Clock &otherParent);

  Node *node = nullptr;
};

} // namespace executor
