// Scalar loads, and the instructions that control caches.

#include "isa/Transfer.h"
#include "machine/Host.h"
#include "machine/Observer.h"

namespace executor {
namespace {

using M = Modifier;

void loadScalar(Wave &wave, const Instruction &instruction) {
  const Operand &offset = instruction[2];
  u64 address = wave.scalar(instruction[1]) + instruction.get(M::Offset) +
                (offset.kind == Operand::Constant ? i64(i32(offset.value)) : wave.scalar(offset));
  address &= ~u64(3);
  Workgroup &group = *wave.group;
  u32 *output = &wave.sgpr[instruction[0].index], size = 4 * instruction[0].dwords;
  if (Host::owns(address))
    std::memcpy(output, group.host->bytesAt(address, size), size);
  else
    group.unit.loadScalar(address, reinterpret_cast<u8 *>(output), size, instruction.has(M::Glc));
  if (group.observer && !instruction.has(M::Glc))
    group.observer->onScalarLoad(wave, address, size);
  if (address < kCodeAddress) {
    wave.lastRead.size = std::min(size, Access::kMaxSize);
    wave.lastRead.lanes.assign(1, {address, {}});
    std::memcpy(wave.lastRead.lanes[0].bytes.data(), output, wave.lastRead.size);
  }
  wave.touched = {address, address + size};
  ++group.counters.loads;
  wave.scoreboard.issue(Scoreboard::Scalar, &instruction[0]);
}

void addCacheControl(Table &table, const char *name, Handler act) {
  Handler run = [](Wave &wave, const Instruction &instruction) {
    instruction.opcode->kept<Handler>()(wave, instruction);
    ++wave.group->counters.cacheControls;
  };
  table.add(name, run, {}, Shared, kCacheBits).keep(act);
}

void invalidateL1(Wave &wave, const Instruction &) {
  wave.group->unit.invalidateL1();
  if (wave.group->observer)
    wave.group->observer->onInvalidate(wave);
}

void invalidateL2(Wave &wave, const Instruction &) { wave.group->unit.invalidateL2(); }

void invalidateScalar(Wave &wave, const Instruction &) {
  wave.group->unit.invalidateScalarCache();
  if (wave.group->observer)
    wave.group->observer->onScalarInvalidate(wave);
}

/// With `sc0` alone it acts only when a workgroup is split over compute units.
void invalidateByScope(Wave &wave, const Instruction &instruction) {
  if (!instruction.has(M::Sc1))
    return;
  invalidateL1(wave, instruction);
  invalidateL2(wave, instruction);
}

void writeBack(Wave &wave, const Instruction &instruction) {
  if (instruction.has(M::Sc1))
    wave.group->unit.writeBackL2(wave.index);
  if (wave.group->observer && (instruction.has(M::Sc1) || wave.group->memory.chip == Chip::Gfx90a))
    wave.group->observer->onWriteBack(wave);
  wave.scoreboard.issue(Scoreboard::Vector);
}

} // namespace

void addCacheOps(Table &table) {
  for (u8 dwords = 1; dwords <= 16; dwords *= 2)
    table.add("s_load_" + dwordName(dwords), loadScalar,
              {sgprs(dwords).output(), sgprs(2), scalarSource(Type::B32)}, Shared | ReadsGlobal,
              modifierSet({M::Offset, M::Glc}));

  addCacheControl(table, "buffer_wbinvl1", invalidateL1);
  addCacheControl(table, "buffer_wbinvl1_vol", invalidateL1);
  addCacheControl(table, "buffer_invl2", invalidateL2);
  addCacheControl(table, "buffer_inv", invalidateByScope);
  addCacheControl(table, "buffer_wbl2", writeBack);
  addCacheControl(table, "s_dcache_inv", invalidateScalar);
  addCacheControl(table, "s_dcache_inv_vol", invalidateScalar);
}

} // namespace executor
