#include "races/Shadow.h"

namespace executor {

Shadow::Shadow(u64 size, Histories &histories, size_t &bytesInUse)
    : histories(histories), bytesInUse(bytesInUse),
      pages(static_cast<Page *>(std::calloc(size / kPageSize + 1, sizeof(Page))), std::free) {
  if (!pages)
    throw std::bad_alloc();
}

Shadow::~Shadow() {
  for (Page *page : used) {
    for (u32 i = 0; i < kPageSize >> page->shift; ++i)
      histories.release(page->cells[i]);
    if (page->cells != &page->onlyCell)
      delete[] page->cells;
    delete[] page->values;
  }
  bytesInUse -= ownBytes;
}

void Shadow::refine(Page &page, unsigned shift) {
  size_t added = 0;
  if (!page.isInUse) {
    page = {&page.onlyCell, nullptr, 0, kPageShift, true};
    used.push_back(&page);
    added += sizeof(Page) + sizeof(Page *);
  }
  if (shift < page.shift) {
    u32 count = kPageSize >> page.shift, parts = 1 << (page.shift - shift);
    auto *cells = new HistoryId[size_t(count) * parts];
    for (size_t i = 0; i < count; ++i) {
      std::fill_n(cells + i * parts, parts, page.cells[i]);
      histories.retain(page.cells[i], parts - 1);
    }
    if (page.cells != &page.onlyCell)
      delete[] page.cells;
    page.cells = cells, page.shift = shift;
    added += sizeof(HistoryId) * count * (parts - 1);
  }
  ownBytes += added, bytesInUse += added;
}

void Shadow::setValues(u64 offset, const u8 *values, u64 size) {
  for (u64 done = 0, piece; done < size; done += piece) {
    Page &page = pages.get()[(offset + done) / kPageSize];
    u64 start = (offset + done) % kPageSize;
    piece = std::min(size - done, kPageSize - start);
    if (!page.values) {
      page.values = new u8[kPageSize];
      ownBytes += kPageSize, bytesInUse += kPageSize;
    }
    std::memcpy(page.values + start, values + done, piece);
  }
}

} // namespace executor
