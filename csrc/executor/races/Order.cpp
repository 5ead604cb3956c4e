#include "races/Order.h"

#include "program/Program.h"

#include <algorithm>

namespace executor {
namespace {

/// Whether an access has gone far enough for another workgroup to come after it.
bool isReleased(const Event &event, Progress progress) {
  if (event.isObserved || event.use == Use::ScalarLoad)
    return event.time <= progress.issued;
  return event.time <= (!isWrite(event.use)       ? progress.loaded
                        : event.use == Use::Store ? progress.flushed
                                                  : progress.stored);
}

Progress progressIn(const Clock &clock, const Event &event) {
  return clock.progressOf(event.workgroup, event.wave);
}

} // namespace

Order::WaveOrder &Order::catchUp(const Wave &wave) {
  WaveOrder &order = waves[wave.index];
  u64 completed = wave.scoreboard.completed(Scoreboard::Vector);
  order.vector.retire(completed);
  order.lds.retire(wave.scoreboard.completed(Scoreboard::Lds));
  if (auto &pending = order.writingBack; pending && pending->ticket < completed) {
    order.writtenBack = pending->time, order.hasWrittenBack |= pending->isSinceBarrier;
    pending.reset();
  }
  auto poll = order.polls.begin();
  for (; poll != order.polls.end() && poll->ticket < completed; ++poll)
    if (Clock seen = order.seen.joined(poll->clock); !(seen == order.seen))
      order.seen = std::move(seen), pollPc = poll->pc;
  order.polls.erase(order.polls.begin(), poll);
  return order;
}

Event Order::begin(const Wave &wave, Use use, Scoreboard::Queue queue) {
  WaveOrder &order = catchUp(wave);
  if (++order.now == 0)
    throw Stop{Outcome::Unsupported, "race detection follows at most 2^32 accesses of one wave"};
  if (queue != Scoreboard::Scalar)
    (queue == Scoreboard::Lds ? order.lds : order.vector)
        .add(wave.scoreboard.issued(queue), order.now);
  return {group.number, order.now, wave.pc - 1, u8(wave.index), use};
}

/// LLVM takes a release to cover whatever the other waves did before a barrier.
u32 Order::storedAtBarrier(const WaveOrder &wave) const {
  return group.memory.isReleaseStrict ? wave.atBarrier.drained : wave.atBarrier.issued;
}

Progress Order::progressOf(u32 wave, u32 asker) const {
  const WaveOrder &order = waves[wave];
  Progress progress = {order.atBarrier.issued, order.atBarrier.issued, storedAtBarrier(order),
                       order.atBarrier.flushed};
  if (wave == asker) {
    u32 drained = order.vector.doneUntil(order.now);
    progress = {order.now, drained, drained,
                std::max(progress.flushed, std::min(drained, order.writtenBack))};
  } else if (waves[asker].hasWrittenBack) {
    progress.flushed = std::max(progress.flushed, progress.stored);
  }
  // gfx90a needs no write-back, but a strict release that makes one must wait for it.
  if (group.memory.chip == Chip::Gfx90a && !waves[asker].writingBack)
    progress.flushed = progress.stored;
  return progress;
}

void Order::publish(Event &write) const {
  Release release = {std::vector<Progress>(waves.size()), write.wave, write.pc};
  for (u32 wave = 0; wave < waves.size(); ++wave)
    release.waves[wave] = progressOf(wave, write.wave);
  write.seen = waves[write.wave].seen, write.own = Clock::leafOf(std::move(release));
}

void Order::poll(const Wave &wave, Clock clock) {
  WaveOrder &order = catchUp(wave);
  if (clock && !(clock == order.seen))
    order.polls.push_back(
        {wave.scoreboard.issued(Scoreboard::Vector), wave.pc - 1, std::move(clock)});
}

void Order::invalidate(const Wave &wave) {
  WaveOrder &order = catchUp(wave);
  order.seenByL1 = order.seen;
}

/// The scalar cache does not even see its own workgroup's writes before they have landed.
void Order::invalidateScalarCache(const Wave &wave) {
  WaveOrder &order = catchUp(wave);
  order.seenByScalarCache = order.seen;
  for (WaveOrder &other : waves)
    order.drainedForScalarCache[&other - waves.data()] = other.atBarrier.drained;
}

void Order::writeBack(const Wave &wave) {
  WaveOrder &order = catchUp(wave);
  if (group.memory.isReleaseStrict)
    order.writingBack = {wave.scoreboard.issued(Scoreboard::Vector), order.now, true};
  else
    order.writtenBack = order.now, order.hasWrittenBack = true;
}

void Order::passBarrier() {
  Clock seen, seenByL1, seenByScalarCache;
  std::array<u32, kMaxWaves> drainedForScalarCache = {};
  size_t writeBacks = 0;
  for (const Wave &wave : group.waves) {
    WaveOrder &order = catchUp(wave);
    seen = seen.joined(order.seen), seenByL1 = seenByL1.joined(order.seenByL1);
    seenByScalarCache = seenByScalarCache.joined(order.seenByScalarCache);
    for (size_t i = 0; i < kMaxWaves; ++i)
      drainedForScalarCache[i] = std::max(drainedForScalarCache[i], order.drainedForScalarCache[i]);
    writeBacks += order.hasWrittenBack;
  }
  for (const Wave &wave : group.waves) {
    WaveOrder &order = waves[wave.index];
    u32 drained = order.vector.doneUntil(order.now);
    bool hasOtherWrittenBack = writeBacks > order.hasWrittenBack;
    u32 flushed = std::max(
        {order.atBarrier.flushed, hasOtherWrittenBack ? storedAtBarrier(order) : 0,
         group.memory.isReleaseStrict ? std::min(drained, order.writtenBack) : order.writtenBack});
    order.atBarrier = {order.now, drained, order.lds.doneUntil(order.now), flushed, wave.pc - 1};
    order.seen = seen, order.seenByL1 = seenByL1, order.seenByScalarCache = seenByScalarCache;
    order.drainedForScalarCache = drainedForScalarCache;
    order.hasWrittenBack = false;
    if (order.writingBack)
      order.writingBack->isSinceBarrier = false;
  }
}

bool Order::orders(const Event &earlier, const Event &later, bool isInLds) const {
  const WaveOrder &order = waves[later.wave];
  if (earlier.workgroup != later.workgroup) {
    // On gfx942 the scalar cache is filled from an L2 that the vector invalidate refreshes.
    bool isScalar = later.use == Use::ScalarLoad;
    bool isCached = later.use == Use::Load || (isScalar && group.memory.chip == Chip::Gfx942);
    return isReleased(earlier, progressIn(isCached ? order.seenByL1 : order.seen, earlier)) &&
           (!isScalar || isReleased(earlier, progressIn(order.seenByScalarCache, earlier)));
  }
  if (earlier.wave == later.wave)
    return true;
  const auto &known = waves[earlier.wave].atBarrier;
  if (isInLds)
    return earlier.time <= (!isWrite(earlier.use)                 ? known.issued
                            : earlier.use == Use::StoreFromGlobal ? known.drained
                                                                  : known.ldsDone);
  if (later.use == Use::ScalarLoad)
    return earlier.time <= std::max(order.drainedForScalarCache[earlier.wave],
                                    progressIn(order.seenByScalarCache, earlier).stored);
  // A compute unit performs its waves' vector accesses in the order of their issue.
  return earlier.time <= known.issued || earlier.time <= progressIn(order.seen, earlier).issued;
}

bool Order::hasHeardOf(const Event &earlier, const Event &later) const {
  return earlier.time <= progressIn(waves[later.wave].seen, earlier).issued;
}

bool Order::areOneOperation(const Event &earlier, const Event &later) const {
  if (!earlier.isLike(later) || earlier.time <= waves[earlier.wave].atBarrier.issued)
    return false;
  if (earlier.pc == later.pc)
    return earlier.time == later.time;
  const std::vector<Location> &source = group.program.sourceOf(later.pc);
  return !source.empty() && source[0].line && source == group.program.sourceOf(earlier.pc);
}

std::pair<Gap, std::optional<u32>> Order::findGap(const Event &earlier, const Event &later,
                                                  bool isInLds) {
  if (earlier.sharesWave(later))
    return {Gap::Lanes, {}};
  if (earlier.workgroup == later.workgroup) {
    const auto &known = waves[earlier.wave].atBarrier;
    if (earlier.time > known.issued)
      return {Gap::Barrier, {}};
    if (isInLds || earlier.time > known.drained)
      return {Gap::WaitBeforeBarrier, known.pc};
    return {Gap::ScalarInvalidate, known.pc};
  }
  const WaveOrder &order = waves[later.wave];
  auto hasHeard = [&](const Clock &clock) {
    return earlier.time <= progressIn(clock, earlier).issued;
  };
  auto hasAcquired = [&](const Clock &clock) {
    return isReleased(earlier, progressIn(clock, earlier));
  };
  const Release *release = order.seen.find(earlier.workgroup);
  if (!hasHeard(order.seen)) {
    for (const PendingPoll &poll : order.polls)
      if (poll.pc != later.pc && hasHeard(poll.clock))
        return {Gap::Acquire, poll.pc};
    for (const Wave &wave : group.waves)
      if (hasHeard(catchUp(wave).seen))
        return {Gap::BarrierAfterAcquire, pollPc};
    if (release && release->wave != earlier.wave)
      return {Gap::BarrierBeforeRelease, release->pc};
    return {Gap::Everything, {}};
  }
  if (!hasAcquired(order.seen)) {
    bool isInL2 = isWrite(earlier.use) && earlier.time <= release->waves[earlier.wave].stored;
    return {isInL2 ? Gap::WriteBack : Gap::Release, release->pc};
  }
  if (later.use == Use::ScalarLoad && !hasAcquired(order.seenByScalarCache))
    return {Gap::ScalarInvalidate, pollPc};
  for (const WaveOrder &other : waves)
    if (hasAcquired(other.seenByL1))
      return {Gap::BarrierAfterAcquire, pollPc};
  return {Gap::Acquire, pollPc};
}

} // namespace executor
