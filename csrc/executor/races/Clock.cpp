#include "races/Clock.h"

#include <algorithm>

namespace executor {
namespace {

constexpr unsigned kBitsEachLevel = 3, kFanOut = 1 << kBitsEachLevel;

thread_local size_t liveBytes = 0;
thread_local u64 lineages = 0;

unsigned slotOf(u32 workgroup, unsigned height) {
  return workgroup >> kBitsEachLevel * (height - 1) & (kFanOut - 1);
}

bool covers(const Release &a, const Release &b) {
  return std::equal(a.waves.begin(), a.waves.end(), b.waves.begin(), [](Progress x, Progress y) {
    return x.issued >= y.issued && x.loaded >= y.loaded && x.stored >= y.stored &&
           x.flushed >= y.flushed;
  });
}

} // namespace

struct Clock::Leaf : Node {
  Release release;

  size_t bytes() const { return sizeof(Leaf) + sizeof(Progress) * release.waves.size(); }
};

/// The branches of one lineage each hold all that the one before did. A barrier's counter or a lock
/// grows its clock that way, so a join with it seldom has to look inside.
struct Clock::Branch : Node {
  std::array<Clock, kFanOut> children = {};
  u64 lineage = 0, generation = 0;
  bool hasHeir = false;
};

Clock::Leaf &Clock::leaf() const { return *static_cast<Leaf *>(node); }
Clock::Branch &Clock::branch() const { return *static_cast<Branch *>(node); }

void Clock::destroy() {
  liveBytes -= node->height ? sizeof(Branch) : leaf().bytes();
  if (node->height)
    delete &branch();
  else
    delete &leaf();
}

size_t Clock::bytesInUse() { return liveBytes; }

unsigned Clock::heightFor(u64 workgroups) {
  unsigned height = 1;
  while (kBitsEachLevel * height < 32 && u64(1) << kBitsEachLevel * height < workgroups)
    ++height;
  return height;
}

Clock Clock::leafOf(Release release) {
  auto *leaf = new Leaf{{0, 0}, std::move(release)};
  liveBytes += leaf->bytes();
  return Clock(leaf);
}

Clock Clock::grown(Branch branch, const Clock &parent, const Clock &otherParent) {
  branch.lineage = ++lineages;
  for (const Clock *each : {&parent, &otherParent})
    if (*each && !std::exchange(each->branch().hasHeir, true)) {
      branch.lineage = each->branch().lineage, branch.generation = each->branch().generation + 1;
      break;
    }
  liveBytes += sizeof(Branch);
  return Clock(new Branch(std::move(branch)));
}

const Release *Clock::find(u32 workgroup) const {
  const Clock *at = this;
  while (at->node && at->node->height)
    at = &at->branch().children[slotOf(workgroup, at->node->height)];
  return at->node ? &at->leaf().release : nullptr;
}

Clock Clock::joinedLeaves(const Clock &other) const {
  const Release &mine = leaf().release, &theirs = other.leaf().release;
  if (covers(mine, theirs))
    return *this;
  if (covers(theirs, mine))
    return other;
  Release both = theirs;
  for (size_t i = 0; i < both.waves.size(); ++i) {
    Progress a = mine.waves[i], &b = both.waves[i];
    b = {std::max(a.issued, b.issued), std::max(a.loaded, b.loaded), std::max(a.stored, b.stored),
         std::max(a.flushed, b.flushed)};
  }
  return leafOf(std::move(both));
}

Clock Clock::joined(const Clock &other) const {
  if (!node || !other.node || node == other.node)
    return node ? *this : other;
  if (!node->height)
    return joinedLeaves(other);
  const Branch &mine = branch(), &theirs = other.branch();
  if (mine.lineage == theirs.lineage)
    return mine.generation > theirs.generation ? *this : other;
  Branch both = {{0, node->height}};
  for (unsigned slot = 0; slot < kFanOut; ++slot)
    both.children[slot] = mine.children[slot].joined(theirs.children[slot]);
  if (both.children == theirs.children)
    return other;
  return both.children == mine.children ? *this : grown(std::move(both), *this, other);
}

Clock Clock::with(u32 workgroup, const Clock &leaf, unsigned height) const {
  if (!height)
    return joined(leaf);
  unsigned slot = slotOf(workgroup, height);
  Clock old = node ? branch().children[slot] : Clock();
  Clock child = old.with(workgroup, leaf, height - 1);
  if (child == old)
    return *this;
  Branch copy = {{0, u8(height)}};
  if (node)
    copy.children = branch().children;
  copy.children[slot] = std::move(child);
  return grown(std::move(copy), *this, {});
}

} // namespace executor
