#include "machine/Memory.h"

#include <algorithm>

namespace executor {
namespace {

constexpr u32 kDies = 8;

/// Sorts by address and merges overlaps. `firstLine` comes back as the place in the caller's list.
std::vector<Region> merged(std::vector<Region> regions) {
  for (size_t i = 0; i < regions.size(); ++i)
    regions[i].firstLine = i;
  std::sort(regions.begin(), regions.end(),
            [](const Region &a, const Region &b) { return a.address < b.address; });
  std::vector<Region> result;
  for (const Region &region : regions) {
    if (region.size == 0)
      continue;
    if (result.empty() || region.address >= result.back().address + result.back().size) {
      result.push_back(region);
      continue;
    }
    Region &last = result.back();
    last.size = std::max(last.size, region.address + region.size - last.address);
    last.isWritable |= region.isWritable; // A read-only view of writable memory.
    last.firstLine = std::min(last.firstLine, region.firstLine);
  }
  return result;
}

} // namespace

Memory::Memory(Chip chip, std::vector<Region> unmerged)
    : chip(chip), lineShift(chip == Chip::Gfx942 ? 7 : 6), lineSize(1 << lineShift),
      regions(merged(std::move(unmerged))), recent(&regions.at(0)) {
  std::vector<Region *> inCallersOrder;
  for (Region &region : regions)
    inCallersOrder.push_back(&region);
  std::sort(inCallersOrder.begin(), inCallersOrder.end(),
            [](Region *a, Region *b) { return a->firstLine < b->firstLine; });
  for (Region *region : inCallersOrder) {
    region->firstLine = lineCount;
    lineCount += (region->size + lineSize - 1) >> lineShift;
  }
  if (chip == Chip::Gfx942)
    for (u32 i = 0; i < kDies; ++i)
      dies.push_back({makeCache(kL2Lines), {}});
}

Cache Memory::makeCache(u32 capacity) const {
  while (capacity / 2 >= lineCount)
    capacity /= 2;
  return Cache(capacity, lineSize);
}

const Region *Memory::findRegion(u64 address) const {
  auto after = std::upper_bound(regions.begin(), regions.end(), address,
                                [](u64 a, const Region &region) { return a < region.address; });
  return after != regions.begin() && after[-1].holds(address, 1) ? &after[-1] : nullptr;
}

const Region &Memory::search(u64 address, u64 size, bool isWrite) {
  const Region *region = regionAt(address);
  bool isInside = region && region->holds(address, size);
  if (isInside && (!isWrite || region->isWritable))
    return *(recent = region);
  throw Stop{Outcome::Fault,
             (isWrite ? "write of " : "read of ") + std::to_string(size) +
                 (size == 1 ? " byte " : " bytes ") +
                 (isInside ? "to a read-only buffer" : describeStray(address)),
             address};
}

std::string Memory::describeStray(u64 address) const {
  const Region *nearest = nullptr;
  u64 least = 1 << 20;
  for (const Region &region : regions) {
    u64 end = region.address + region.size;
    u64 distance =
        address < region.address ? region.address - address : std::max(address, end) - end;
    if (distance < least && region.address < kCodeAddress)
      least = distance, nearest = &region;
  }
  std::string text = "outside the launch's buffers, at ";
  if (!nearest)
    return text + "address " + hex(address);
  return text + "offset " + std::to_string(i64(address - nearest->address)) + " of a buffer of " +
         std::to_string(nearest->size) + " bytes";
}

void Memory::write(const Line &line, u32 offset, const u8 *bytes, u32 size) {
  if (std::memcmp(line.host + offset, bytes, size) == 0)
    return;
  if (isWatching)
    if (auto [saved, isNew] = originals.try_emplace(line.id); isNew) {
      saved->second.line = line;
      std::memcpy(saved->second.bytes.data(), line.host, line.size);
    }
  std::memcpy(line.host + offset, bytes, size);
  ++changes;
  onChange(line.id);
}

void Memory::writeBack(const SavedLine &dirty) {
  LineBytes bytes;
  for (u32 i = 0; i < dirty.line.size; ++i)
    bytes[i] = (dirty.bytes[i] & dirty.isWritten[i]) | (dirty.line.host[i] & ~dirty.isWritten[i]);
  write(dirty.line, 0, bytes.data(), dirty.line.size);
}

void Memory::writeBack(Die &die, const Line &line) {
  if (die.dirty.empty())
    return;
  if (auto found = die.dirty.find(line.id); found != die.dirty.end()) {
    writeBack(found->second);
    die.dirty.erase(found);
  }
}

void Memory::writeBack(Die &die) {
  if (die.dirty.empty())
    return;
  // The order decides which napping wave wakes first, so it must not be the hash table's.
  std::vector<u64> lines;
  for (const auto &entry : die.dirty)
    lines.push_back(entry.first);
  std::sort(lines.begin(), lines.end());
  for (u64 line : lines)
    writeBack(die.dirty.extract(line).mapped());
}

bool Memory::writeBackAll() {
  bool wasDirty = false;
  for (Die &die : dies) {
    wasDirty |= !die.dirty.empty();
    writeBack(die);
  }
  return wasDirty;
}

void Memory::watch() {
  originals.clear();
  isWatching = true;
}

void Memory::stopWatching() {
  originals.clear();
  isWatching = false;
}

bool Memory::isAsWhenWatched() const {
  return std::all_of(originals.begin(), originals.end(), [](const auto &entry) {
    const SavedLine &saved = entry.second;
    return std::memcmp(saved.line.host, saved.bytes.data(), saved.line.size) == 0;
  });
}

void Memory::describeCaches(std::string &text) const {
  for (const Die &die : dies)
    die.copies.describe(text);
}

} // namespace executor
