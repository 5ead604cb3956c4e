// The host's side of a hostcall, which is how a kernel prints and how it reports a failed
// assertion.
//
// The device library takes a packet from a free stack, fills a payload for each lane, pushes the
// packet on a ready stack, and waits until the host clears a bit in it. A message may span packets.
#pragma once

#include "program/Chip.h"

#include <cstdlib>
#include <functional>
#include <memory>
#include <unordered_map>

namespace executor {

class Host {
public:
  /// Gets what one lane passed to printf: a word whose low bit picks stderr, the format, and the
  /// arguments. Each takes a multiple of 8 bytes.
  using Printer = std::function<void(const std::string &)>;

  /// Every wave that can be resident needs a packet.
  Host(u64 packets, Printer print) : packets(packets), print(std::move(print)) {}

  static bool owns(u64 address) { return address >> 40 == kHostcallAddress >> 40; }
  /// The memory that the host shares. No cache holds it, and writes to it land at once.
  u8 *bytesAt(u64 address, u32 size);
  /// Answers the packets that are ready.
  void serve();

private:
  void allocate();
  u64 &word(u64 offset) { return words.get()[offset / 8]; }
  u64 payloadOf(u64 packet) const;
  void receive(u64 *slots);

  const u64 packets;
  const Printer print;
  u64 indexMask = 0;
  /// From calloc, so that the packets that are never used cost nothing.
  std::unique_ptr<u64, decltype(&std::free)> words = {nullptr, std::free};
  std::unordered_map<u64, std::string> messages;
  u64 nextMessage = 0, unfinishedBytes = 0;
};

} // namespace executor
