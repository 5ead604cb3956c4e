// A direct-mapped store of copies of memory lines. It never refreshes a copy by itself.
#pragma once

#include "Support.h"

#include <memory>
#include <vector>

namespace executor {

constexpr unsigned kMaxLineSize = 128;

/// Lines are numbered buffer by buffer, so nothing depends on where the host put a buffer.
struct Line {
  u64 id = ~u64(0);
  u8 *host = nullptr;
  u32 size = 0; // A buffer's last line may be short.
};

class Cache {
public:
  /// `slotCount` is a power of two. Nothing is allocated before the first `insert`.
  Cache(u32 slotCount, u32 lineSize) : slotCount(slotCount), lineSize(lineSize) {}

  u8 *find(const Line &line) const {
    return !used.empty() && slots[slotOf(line)].line.id == line.id ? bytesOf(slotOf(line))
                                                                   : nullptr;
  }

  /// Makes room for `line` and returns its bytes, to be filled. Each of the functions that remove
  /// copies calls `dropped(line, bytes)` for them.
  template <class F> u8 *insert(const Line &line, F dropped) {
    if (slots.empty()) {
      slots.resize(slotCount);
      bytes.reset(new u8[slotCount * lineSize]);
    }
    u32 slot = slotOf(line);
    vacate(slot, dropped);
    if (!slots[slot].isListed)
      used.push_back(slot);
    slots[slot] = {line, true};
    return bytesOf(slot);
  }

  template <class F> void drop(const Line &line, F dropped) {
    if (find(line))
      vacate(slotOf(line), dropped);
  }

  template <class F> void clear(F dropped) {
    for (u32 slot : used) {
      vacate(slot, dropped);
      slots[slot].isListed = false;
    }
    used.clear();
  }

  /// Appends text that is equal for two caches only if they hold the same copies.
  void describe(std::string &text) const {
    for (u32 slot : used) {
      const Line &line = slots[slot].line;
      text.append(reinterpret_cast<const char *>(&line.id), sizeof line.id);
      text.append(reinterpret_cast<const char *>(bytesOf(slot)), line.size);
    }
    text += std::to_string(used.size()) + ";";
  }

private:
  struct Slot {
    Line line;
    bool isListed = false;
  };

  u32 slotOf(const Line &line) const { return line.id & (slotCount - 1); }
  u8 *bytesOf(u32 slot) const { return &bytes[slot * lineSize]; }
  template <class F> void vacate(u32 slot, F dropped) {
    if (slots[slot].line.host)
      dropped(slots[slot].line, bytesOf(slot));
    slots[slot].line = {};
  }

  u32 slotCount, lineSize;
  std::vector<Slot> slots;
  std::vector<u32> used;
  std::unique_ptr<u8[]> bytes;
};

} // namespace executor
