// A libFuzzer target: any text is refused, or lists, loads and runs without a crash.

#include "reader/Reader.h"

#include "machine/Launch.h"
#include "races/Detector.h"
#include "reader/Listing.h"

using namespace executor;

namespace {

void launch(const Program &program, u64 seed) {
  // Every workgroup clears its scratch, which would take all the fuzzer's time.
  if (program.metadata.scratchSize > 256)
    return;
  std::vector<u8> buffer(4096);
  auto address = reinterpret_cast<u64>(buffer.data());
  Launch launch;
  launch.arguments.resize(program.metadata.explicitSize());
  for (const Argument &argument : program.metadata.arguments)
    if (argument.size == sizeof address && !argument.isHidden())
      std::memcpy(&launch.arguments[argument.offset], &address, sizeof address);
  launch.buffers = {{address, buffer.size(), buffer.data(), true}};
  launch.grid = {2, 1, 1}, launch.ldsSize = 512, launch.seed = seed, launch.stepLimit = 2000;
  auto detector = makeDetector(program, 2, kMaxDetectorBytes);
  launch.observer = seed / 8 % 2 ? detector.get() : nullptr;
  run(program, launch);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8 *data, size_t size) {
  Text text(reinterpret_cast<const char *>(data), size);
  try {
    readListing(text, true).successors();
    auto chipNamed = [](Text name) { return name == "gfx942" ? Chip::Gfx942 : Chip::Gfx90a; };
    launch(readAssembly(text, chipNamed), size);
  } catch (const AssemblyError &) {
    return 0;
  } catch (const std::invalid_argument &) { // The launch is past a limit.
    return 0;
  }
  return 0;
}
