#include "machine/Machine.h"

#include "machine/Observer.h"
#include "machine/Proof.h"

#include <algorithm>
#include <cfenv>

namespace executor {
namespace {

constexpr u64 kFirstWindow = 64, kMostLingering = 16, kNapperLists = 256,
              kStepsBetweenChecks = 1 << 13;
/// After this many instructions for each wave, whatever the schedule holds back is let go. The
/// interval then grows, and after `kPatience` of them the schedule stops being hostile.
constexpr u64 kLongRun = 2048;
constexpr u32 kPatience = 8;
/// A cycle in which memory keeps changing may be an accident of lock step, which a chip would
/// leave. It counts as a deadlock once it has come back this often, with random turns in between.
constexpr u32 kLivelocksToBelieve = 4;

/// The host may round otherwise or flush denormals, as `torch.set_flush_denormal` makes it.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() { std::fegetenv(&saved), std::fesetenv(FE_DFL_ENV); }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};

[[noreturn]] void stopAtUnreadyOperand(const Origin &origin, int position) {
  throw Stop{Outcome::Fault, "a register is used before the s_waitcnt for its load (operand " +
                                 std::to_string(position + 1) + " of " + origin.name + ")"};
}

} // namespace

Machine::Machine(const Program &program, const Launch &launch)
    : program(program), launch(launch), dispatcher(program, launch),
      memory(program.chip, dispatcher.regions()),
      host(std::min<u64>(dispatcher.resident(), dispatcher.workgroupCount()) *
               dispatcher.wavesPerWorkgroup(),
           launch.print),
      schedule(launch.seed, dispatcher.workgroupCount(), dispatcher.wavesPerWorkgroup()),
      window(std::min(kFirstWindow, dispatcher.resident())), nappers(kNapperLists) {
  memory.writeDelay = schedule.writeDelay();
  memory.onChange = [this](u64 line) { wake(nappers[line % kNapperLists], wokenByAWrite); };
  memory.isAwaited = [this](u64 line) { return !nappers[line % kNapperLists].empty(); };
  memory.luck = Random(launch.seed ^ 0x5bd1e995);
  memory.isReleaseStrict = launch.isReleaseStrict;
  result.schedule = schedule.description();
  result.executions.resize(program.code.size());
}

Result Machine::run() {
  DefaultFloatEnvironment environment;
  try {
    runToTheEnd();
  } catch (const Stop &stop) {
    result.outcome = stop.outcome, result.message = stop.message, result.address = stop.address;
    describeWaves(running);
  } catch (...) {
    drainWrites();
    throw;
  }
  drainWrites();
  result.unstarted = dispatcher.workgroupCount() - started;
  result.executions.pop_back();
  return std::move(result);
}

void Machine::runToTheEnd() {
  admit();
  while (!groups.empty()) {
    if (steps >= nextCheck) {
      checkLimits();
      if (steps - lastLongRun >= kLongRun * (residentWaves() + 4) << std::min(longRuns, 5u))
        onLongRun();
    } else if (Schedule::Turn turn = schedule.next(); turn.wave) {
      takeTurn(*turn.wave, turn.length);
      settle(*turn.wave);
    } else {
      onStall();
    }
  }
}

void Machine::admit() {
  for (; started < dispatcher.workgroupCount() && groups.size() < window; ++started) {
    auto &group = groups[started] =
        std::make_unique<Workgroup>(program, memory, result.counters, started);
    group->host = &host, group->observer = launch.observer;
    dispatcher.start(*group);
    if (launch.observer)
      launch.observer->onStart(*group);
    for (Wave &wave : group->waves)
      schedule.add(wave);
  }
}

/// Returns whether that started any workgroup.
bool Machine::widen(u64 factor) {
  u32 before = started;
  window = std::min({window * factor, dispatcher.resident(), kMaxWorkgroups});
  admit();
  return started != before;
}

[[gnu::always_inline]] inline void Machine::step(Wave &wave, const Instruction &instruction) {
  u32 pc = wave.pc++;
  try {
    if (int position = wave.scoreboard.firstUnready(instruction); position >= 0)
      stopAtUnreadyOperand(program.origins[pc], position);
    instruction.run(wave, instruction);
  } catch (const Stop &) {
    wave.pc = pc, running = &wave;
    throw;
  }
  ++steps;
  ++result.executions[pc];
}

[[gnu::noinline]] void Machine::stepTraced(Wave &wave, const Instruction &instruction,
                                           Trace &trace) {
  u32 pc = wave.pc;
  trace.hasRun = true;
  trace.everActive |= wave.exec();
  bool isPoll = instruction.is(ReadsGlobal) &&
                (!instruction.is(WritesGlobal) || instruction.has(Modifier::Glc));
  bool bypasses = instruction.has(Modifier::Glc) || instruction.has(Modifier::Sc1);
  int rank = !wave.exec()               ? 0
             : isPoll                   ? 4 + bypasses
             : instruction.is(ReadsLds) ? 3
                                        : 1 + !program.sourceOf(pc).empty();
  if (rank > trace.rank || (rank == trace.rank && pc < trace.pc))
    trace.rank = rank, trace.pc = pc, trace.active = wave.exec();
  u64 changes = memory.changes;
  wave.touched = {};
  step(wave, instruction);
  footprint.note(pc, wave.touched, changes != memory.changes);
  if (pc == trace.pc || (isPoll && bypasses && wave.touched.end))
    trace.readings[pc] = wave.lastRead;
}

/// Instructions that no other wave can observe never end a turn: switching there shows nothing new.
void Machine::takeTurn(Wave &wave, u32 length, Trace *trace) {
  wave.group->unit.tick();
  wave.hasNapped = wave.hasOvertaken = false;
  const Instruction *code = program.code.data();
  while (wave.state == Wave::Ready) {
    const Instruction &instruction = code[wave.pc];
    if (instruction.mayEndTurn && (length-- == 0 || wave.hasOvertaken))
      return;
    if (trace)
      stepTraced(wave, instruction, *trace);
    else
      step(wave, instruction);
    if (instruction.mayEndTurn && steps >= nextCheck + kStepsBetweenChecks)
      return;
  }
}

/// Files a wave by the state in which its turn ended.
void Machine::settle(Wave &wave) {
  Workgroup &group = *wave.group;
  switch (wave.state) {
  case Wave::Ready:
    return schedule.add(wave);
  case Wave::Napping:
    ++napperCount;
    return nappers[wave.polledLine % kNapperLists].push_back(&wave);
  case Wave::AtBarrier:
    ++group.atBarrier;
    break;
  case Wave::Finished: // The barrier does not wait for a wave that has ended.
    if (--group.unfinished == 0)
      return retire(group);
  }
  if (group.atBarrier == group.unfinished)
    openBarrier(group);
}

void Machine::openBarrier(Workgroup &group) {
  group.atBarrier = 0;
  group.unit.synchronise();
  if (launch.observer)
    launch.observer->onBarrierOpen(group);
  for (Wave &wave : group.waves)
    if (wave.state == Wave::AtBarrier)
      wave.state = Wave::Ready, schedule.add(wave);
}

void Machine::retire(Workgroup &group) {
  if (launch.observer)
    launch.observer->onEnd(group);
  auto entry = groups.extract(group.number);
  if (group.unit.hasWritesInFlight()) {
    group.waves.clear();
    lingering.push_back(std::move(entry.mapped()));
  }
  if (lingering.size() > kMostLingering) {
    lingering.front()->unit.drain();
    lingering.pop_front();
  }
  ++finished;
  admit();
}

void Machine::wake(std::vector<Wave *> &waves, size_t most) {
  for (; most && !waves.empty(); --most, --napperCount, waves.pop_back()) {
    waves.back()->state = Wave::Ready, waves.back()->hasNapped = true;
    schedule.add(*waves.back());
  }
}

bool Machine::wakeAll() {
  changesAtWake = memory.changes;
  if (!napperCount)
    return false;
  for (std::vector<Wave *> &waves : nappers)
    wake(waves, waves.size());
  return true;
}

/// Returns whether `act` did so for any.
bool Machine::forEachUnit(bool (ComputeUnit::*act)()) {
  bool hasActed = false;
  for (auto &group : lingering)
    hasActed |= (group->unit.*act)();
  for (auto &[number, group] : groups)
    hasActed |= (group->unit.*act)();
  return hasActed;
}

bool Machine::drainUnits() {
  bool hadWrites = forEachUnit(&ComputeUnit::drain);
  lingering.clear();
  return hadWrites;
}

void Machine::drainWrites() {
  drainUnits();
  memory.writeBackAll();
}

void Machine::relent() {
  schedule.relent();
  memory.writeDelay = 0, wokenByAWrite = SIZE_MAX;
  drainWrites();
}

/// No wave wants to run. Gives up the least of the schedule's hostility that may help.
void Machine::onStall() {
  if (forEachUnit(&ComputeUnit::landFlags))
    return;
  bool hasChanged = memory.changes != changesAtWake;
  if (hasChanged)
    memory.napAfter = 1;
  // A wave naps on one line, but may poll others.
  hasJustWoken = hasChanged && !hasJustWoken && wakeAll();
  if (hasJustWoken || schedule.release(false) || drainUnits() || memory.writeBackAll() || widen(4))
    return;
  // Either this is a deadlock, or some wave counts its polls and will give up.
  memory.napAfter = std::min(2 * memory.napAfter, 1u << 20);
  wakeAll();
  if (!hasChanged)
    attemptProof();
}

/// Waves can also wait in ways that `onStall` never sees, so delays end after a while by
/// themselves.
void Machine::onLongRun() {
  if (++longRuns == kPatience || steps > launch.stepLimit / 4)
    relent();
  schedule.release(true);
  drainWrites();
  wakeAll();
  if (finished == finishedAtLongRun) {
    if (memory.polls != pollsAtLongRun)
      widen(4);
    attemptProof();
  }
  lastLongRun = steps, finishedAtLongRun = finished, pollsAtLongRun = memory.polls;
}

/// Attempts get longer as the launch does, and take a bounded share of it.
void Machine::attemptProof() {
  if (steps < nextProof)
    return;
  Proof::Finding finding = Proof(*this).search(256 * residentWaves() + steps / 4);
  nextProof = steps + steps / 2;
  if (finding == Proof::Nothing || widen(kMaxWorkgroups))
    return;
  if (finding == Proof::Livelock) {
    livelocks = finished == finishedAtLivelock ? livelocks + 1 : 1;
    finishedAtLivelock = finished;
    relent();
    if (livelocks < kLivelocksToBelieve)
      return;
  }
  std::string message =
      finding == Proof::Livelock ? "the waves keep changing memory, but return to the same state"
      : finding == Proof::StuckWait
          ? "a stuck wait: its loop only counts its trips, and nothing that it reads will change"
          : "every wave repeats a loop or waits at a barrier, and memory no longer changes";
  if (u32 waiting = dispatcher.workgroupCount() - started)
    message += "; the grid does not fit: " + std::to_string(waiting) + " of its " +
               std::to_string(dispatcher.workgroupCount()) + " workgroups cannot start while " +
               std::to_string(groups.size()) + " are resident";
  throw Stop{Outcome::Deadlock, message};
}

void Machine::checkLimits() {
  if (steps >= launch.stepLimit)
    throw Stop{Outcome::Timeout,
               "the launch neither ended nor repeated a state within its limit of " +
                   std::to_string(launch.stepLimit) + " wave-instructions"};
  nextCheck = std::min(steps + kStepsBetweenChecks, launch.stepLimit);
  auto now = std::chrono::steady_clock::now();
  if (launch.progress && now - lastProgress >= std::chrono::milliseconds(100)) {
    lastProgress = now;
    launch.progress(steps, finished);
  }
}

Result run(const Program &program, const Launch &launch) { return Machine(program, launch).run(); }

} // namespace executor
