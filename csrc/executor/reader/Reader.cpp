// Makes a program of a listing: checks the chip and the metadata, and decodes each instruction.

#include "reader/Reader.h"

#include "machine/Wave.h"
#include "reader/Decoder.h"
#include "reader/Listing.h"
#include "reader/Metadata.h"

#include <algorithm>

namespace executor {
namespace {

void stopAsUnsupported(Wave &wave, const Instruction &) {
  const Origin &origin = wave.group->program.origins[wave.pc - 1];
  throw Stop{Outcome::Unsupported, "the executor does not model " + origin.unsupported};
}

void stopPastTheEnd(Wave &, const Instruction &) {
  throw Stop{Outcome::Fault, "a wave ran past the last instruction"};
}

class Reader {
public:
  explicit Reader(Text text) : listing(readListing(text, false)) {}
  Program read(const ChipLookup &chipNamed);

private:
  void decodeInstruction(u32 pc);
  std::optional<Operand> resolve(Text word, u32 pc);
  std::optional<u64> relocate(Text word);
  void placeRegisters();
  void findEntry();

  Listing listing;
  Program program;
  u64 lastGetPc = 0; // What the latest `s_getpc_b64` returns.
};

Program Reader::read(const ChipLookup &chipNamed) {
  if (!listing.target.number)
    throw AssemblyError("this is not AMDGPU assembly: it has no .amdgcn_target");
  atLine(listing.target.number, [&] {
    std::optional<Chip> chip = chipNamed(listing.target.text);
    if (!chip)
      throw AssemblyError("the executor has no model of " + quote(listing.target.text));
    program.chip = *chip;
  });
  if (listing.endsInsideMetadata)
    throw AssemblyError("the text ends inside .amdgpu_metadata");
  MetadataReader metadata;
  for (Listing::Line line : listing.metadata)
    atLine(line.number, [&] { metadata.readLine(line.text); });
  program.descriptor = std::move(listing.descriptor);
  program.origins = std::move(listing.origins);
  program.sources = std::move(listing.sources);
  program.code.reserve(program.origins.size() + 1);
  for (u32 pc = 0; pc < program.origins.size(); ++pc)
    atLine(program.origins[pc].assemblyLine, [&] { decodeInstruction(pc); });
  program.code.emplace_back().run = stopPastTheEnd;
  program.data = std::move(listing.data);
  findEntry();
  program.metadata = metadata.finish();
  placeRegisters();
  return std::move(program);
}

void Reader::decodeInstruction(u32 pc) {
  Origin &origin = program.origins[pc];
  program.hasCompareAndSwap |= origin.name.find("_cmpswap") != Text::npos;
  if (origin.name == "s_getpc_b64")
    lastGetPc = addressOfPc(pc + 1);
  Instruction &instruction = program.code.emplace_back();
  try {
    instruction = decode(origin.text, [&](Text word) { return resolve(word, pc); });
    instruction.mayEndTurn |= instruction[0].kind == Operand::Label && instruction[0].value <= pc;
  } catch (const NotModelled &error) {
    origin.unsupported = error.reason;
    instruction.run = stopAsUnsupported;
  }
}

std::optional<Operand> Reader::resolve(Text word, u32 pc) {
  if (std::optional<u32> target = listing.findLabel(word, pc))
    return Operand{*target, 0, Operand::Label};
  if (std::optional<u64> value = relocate(word))
    return Operand{*value, 0, Operand::Constant};
  return std::nullopt;
}

/// Evaluates one half of a distance that is added to the result of `s_getpc_b64`.
std::optional<u64> Reader::relocate(Text word) {
  // A long branch: `(target-origin)&4294967295` and `(target-origin)>>32`.
  if (bool isHigh = stripAround(word, "(", ")>>32");
      isHigh || stripAround(word, "(", ")&4294967295")) {
    auto target = listing.symbols.find(takeUntil(word, "-")), origin = listing.symbols.find(word);
    if (target == listing.symbols.end() || origin == listing.symbols.end())
      return std::nullopt;
    return (target->second - origin->second) >> (isHigh ? 32 : 0);
  }
  // `symbol@rel32@lo+4` and `symbol@rel32@hi+12`: 4 and 12 are where the two literals lie.
  auto symbol = listing.symbols.find(takeUntil(word, "@"));
  Text kind = takeUntil(word, "@"), half = takeUntil(word, "+");
  std::optional<i64> addend = parseInteger(word);
  if (symbol == listing.symbols.end() || !addend || (kind != "rel32" && kind != "gotpcrel32"))
    return std::nullopt;
  u64 address = symbol->second;
  if (kind == "gotpcrel32") {
    if (half == "lo") {
      listing.appendData(0, -listing.data.size() & 7);
      listing.appendData(address, 8);
    }
    address = kDataAddress + listing.data.size() - 8;
  }
  u64 distance = address + *addend - lastGetPc;
  return half == "lo" ? distance - 4 : (distance - 12) >> 32;
}

/// Puts the accumulation registers straight after the last vector register in use.
void Reader::placeRegisters() {
  for (Operand::Kind kind : {Operand::Vgpr, Operand::Agpr}) {
    u32 base = kind == Operand::Agpr ? program.vgprCount : 0;
    for (Instruction &instruction : program.code)
      for (Operand &operand : instruction.operands)
        if (operand.kind == kind) {
          operand.kind = Operand::Vgpr, operand.index += base;
          program.vgprCount = std::max<u32>(program.vgprCount, operand.index + operand.dwords);
        }
  }
}

void Reader::findEntry() {
  if (listing.kernels.size() != 1)
    throw AssemblyError(listing.kernels.empty() ? "the assembly has no .amdhsa_kernel"
                                                : "the assembly holds more than one kernel");
  program.name = listing.kernels[0];
  auto symbol = listing.symbols.find(program.name);
  if (symbol == listing.symbols.end() || symbol->second >= addressOfPc(program.origins.size()))
    throw AssemblyError("the kernel " + quote(program.name) + " has no code");
  program.entry = (symbol->second - kCodeAddress) / 4;
  // Older LLVMs start with a trap that only firmware which cannot preload arguments runs into.
  if (program.setting("user_sgpr_kernarg_preload_length") &&
      program.origins[program.entry].name == "s_trap")
    ++program.entry;
  if (program.setting("tg_split"))
    throw AssemblyError("workgroups split over compute units (tgsplit) are not modelled");
}

} // namespace

Program readAssembly(std::string_view text, const ChipLookup &chipNamed) {
  return Reader(text).read(chipNamed);
}

} // namespace executor
