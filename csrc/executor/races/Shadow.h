// The history of every byte of an address space, and the value that was last stored there.
//
// A page's cells are as wide as its accesses allow: one for the whole page until something touches
// a part of it, and in the end perhaps one for each byte.
#pragma once

#include "races/History.h"

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace executor {

class Shadow {
public:
  /// `bytesInUse` counts the memory that pages take.
  Shadow(u64 size, Histories &histories, size_t &bytesInUse);
  Shadow(const Shadow &) = delete;
  Shadow &operator=(const Shadow &) = delete;
  ~Shadow();

  /// Calls `visit(cell, offset, size)` for the cells that make up these bytes.
  template <class F> void forEachCell(u64 offset, u64 size, F visit) {
    for (u64 end = offset + size; offset < end;) {
      Page &page = pages.get()[offset / kPageSize];
      u64 stop = std::min(end, (offset | (kPageSize - 1)) + 1);
      if (!page.isInUse || (offset | stop) & lowBits(page.shift))
        refine(page, std::min<unsigned>(__builtin_ctzll(offset | stop), kPageShift));
      HistoryId *cell = page.cells + (offset % kPageSize >> page.shift);
      for (u32 width = 1 << page.shift; offset < stop; offset += width)
        visit(*cell++, offset, width);
    }
  }

  /// These take bytes that `forEachCell` has visited. The second takes those of one cell.
  void setValues(u64 offset, const u8 *values, u64 size);
  const u8 *valuesAt(u64 offset) const {
    return pages.get()[offset / kPageSize].values + offset % kPageSize;
  }

private:
  static constexpr u32 kPageShift = 8, kPageSize = 1 << kPageShift;
  struct Page {
    HistoryId *cells;
    u8 *values;
    HistoryId onlyCell;
    u8 shift;
    bool isInUse;
  };

  void refine(Page &page, unsigned shift);

  Histories &histories;
  size_t &bytesInUse;
  size_t ownBytes = 0;
  /// From calloc, so that the pages that are never touched cost nothing.
  std::unique_ptr<Page, decltype(&std::free)> pages;
  std::vector<Page *> used;
};

} // namespace executor
