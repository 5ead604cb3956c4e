#include "machine/Host.h"

#include <utility>

namespace executor {
namespace {

/// The shared memory holds these fields, a signal that nobody listens to, the packets' headers, and
/// their payloads.
enum Field : u64 { Headers = 0, Payloads = 8, Doorbell = 16, Free = 24, Ready = 32, Mask = 40 };
enum HeaderField : u64 { Next = 0, Lanes = 8, ServiceAndControl = 16 };
constexpr u64 kSignal = 64, kFirstHeader = 128, kHeaderSize = 24;
constexpr u64 kSlotsEach = 8, kPayloadSize = 8 * kSlotsEach * kLanes;
constexpr u32 kPrintfService = 2;
/// A lane's first slot: whether it begins or ends a message, how many slots follow, and which
/// message they continue.
constexpr u64 kBegins = 1, kEnds = 2, kLengthShift = 5, kMessageShift = 8;
constexpr u64 kMaxUnfinishedBytes = 1 << 30;

[[noreturn]] void stopAtMisuse() {
  throw Stop{Outcome::Fault, "the kernel's call to the host is malformed"};
}

} // namespace

u64 Host::payloadOf(u64 packet) const {
  return kFirstHeader + packets * kHeaderSize + packet * kPayloadSize;
}

void Host::allocate() {
  words.reset(static_cast<u64 *>(std::calloc(payloadOf(packets), 1)));
  if (!words)
    throw std::bad_alloc();
  while (indexMask < packets)
    indexMask = 2 * indexMask + 1;
  word(Headers) = kHostcallAddress + kFirstHeader;
  word(Payloads) = kHostcallAddress + payloadOf(0);
  word(Doorbell) = kHostcallAddress + kSignal;
  word(Mask) = indexMask;
  // The bits above the index are a tag, which keeps packet 0 from looking like the end of a stack.
  for (u64 packet = 0; packet < packets; ++packet)
    word(kFirstHeader + packet * kHeaderSize + Next) =
        std::exchange(word(Free), packet + indexMask + 1);
}

u8 *Host::bytesAt(u64 address, u32 size) {
  if (!words)
    allocate();
  if (address - kHostcallAddress + size > payloadOf(packets))
    stopAtMisuse();
  return reinterpret_cast<u8 *>(words.get()) + (address - kHostcallAddress);
}

void Host::serve() {
  u64 served = 0;
  for (u64 top = words ? std::exchange(word(Ready), 0) : 0; top; ++served) {
    u64 packet = top & indexMask, header = kFirstHeader + packet * kHeaderSize;
    if (packet >= packets || served == packets)
      stopAtMisuse();
    if (u32(word(header + ServiceAndControl)) != kPrintfService)
      throw Stop{Outcome::Unsupported, "the executor models no call to the host but printf"};
    for (unsigned lane : LanesOf(word(header + Lanes)))
      receive(&word(payloadOf(packet)) + kSlotsEach * lane);
    word(header + ServiceAndControl) = kPrintfService;
    top = word(header + Next);
  }
}

void Host::receive(u64 *slots) {
  u64 number = slots[0] & kBegins ? nextMessage++ : slots[0] >> kMessageShift;
  if (!(slots[0] & kBegins) && !messages.count(number))
    stopAtMisuse();
  std::string &message = messages[number];
  u64 size = 8 * (slots[0] >> kLengthShift & 7);
  message.append(reinterpret_cast<const char *>(slots + 1), size);
  unfinishedBytes += size;
  if (unfinishedBytes > kMaxUnfinishedBytes)
    throw Stop{Outcome::Unsupported, "the kernel has begun to print more than 1 GiB at once"};
  if (slots[0] & kEnds) {
    if (print)
      print(message);
    unfinishedBytes -= message.size();
    messages.erase(number);
  }
  slots[0] = number << kMessageShift, slots[1] = 0;
}

} // namespace executor
