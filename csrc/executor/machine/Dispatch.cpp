#include "machine/Dispatch.h"

#include "machine/Occupancy.h"

#include <algorithm>

namespace executor {
namespace {

constexpr u64 kMaxResidentBytes = u64(8) << 30, kLeastCrowd = 1024;

void put(std::vector<u8> &bytes, u32 offset, u64 value, u32 size) {
  std::memcpy(&bytes[offset], &value, std::min(size, 8u));
}

void fill(void *start, size_t size, Random &noise) {
  for (size_t done = 0; done < size; done += 8) {
    u64 value = noise.next();
    std::memcpy(static_cast<u8 *>(start) + done, &value, std::min<size_t>(8, size - done));
  }
}

void require(bool holds, const std::string &otherwise) {
  if (!holds)
    throw std::invalid_argument(otherwise);
}

} // namespace

Dispatcher::Dispatcher(const Program &program, const Launch &launch)
    : program(program), launch(launch), packet(64), queue(256), data(program.data),
      noise(~launch.seed) {
  validate();
  const Metadata &metadata = program.metadata;
  // Scalar loads and preloading may read whole blocks past the last argument.
  kernarg.resize(metadata.kernargSize + 256);
  std::copy(launch.arguments.begin(), launch.arguments.end(), kernarg.begin());
  for (const Argument &argument : metadata.arguments)
    if (argument.isHidden())
      put(kernarg, argument.offset, hiddenArgument(argument.kind), argument.size);

  // The fields of an HSA dispatch packet and queue that compiled code reads.
  for (unsigned axis = 0; axis < 3; ++axis) {
    u64 threads = axis ? 1 : metadata.workgroupSize;
    put(packet, 4 + 2 * axis, threads, 2);
    put(packet, 12 + 4 * axis, threads * launch.grid[axis], 4);
  }
  put(packet, 24, metadata.scratchSize, 4);
  put(packet, 28, metadata.staticLdsSize + launch.ldsSize, 4);
  put(packet, 40, kKernargAddress, 8);
  put(queue, 0x40, kLdsAperture >> 32, 4);
  put(queue, 0x44, kScratchAperture >> 32, 4);
}

void Dispatcher::validate() const {
  const Metadata &metadata = program.metadata;
  require(launch.arguments.size() == metadata.explicitSize(),
          "the kernel takes " + std::to_string(metadata.explicitSize()) +
              " bytes of arguments, not " + std::to_string(launch.arguments.size()));
  u64 count = 1;
  for (u64 extent : launch.grid)
    count = std::min(count * std::min(extent, kMaxWorkgroups + 1), kMaxWorkgroups + 1);
  require(count <= kMaxWorkgroups, "the grid has more than the executor's " +
                                       std::to_string(kMaxWorkgroups) + " workgroups");
  u64 ldsLimit = std::min<u64>(launch.ldsLimit, kMaxLdsSize);
  require(launch.ldsSize <= ldsLimit && metadata.staticLdsSize <= ldsLimit - launch.ldsSize,
          "the kernel needs more than the chip's " + std::to_string(ldsLimit) + " bytes of LDS");
  require(resident() > 0, "at least one workgroup must be resident");
  require(std::min(count, resident()) * bytesEach() <= kMaxResidentBytes,
          "the resident workgroups would need more than 8 GiB: allow at most " +
              std::to_string(kMaxResidentBytes / bytesEach()));
  for (const Region &buffer : launch.buffers)
    require(!buffer.size || (buffer.address && buffer.address < kCodeAddress &&
                             buffer.size <= kCodeAddress - buffer.address),
            "no buffer can lie at " + hex(buffer.address));
}

u64 Dispatcher::hiddenArgument(const std::string &kind) const {
  const auto &grid = launch.grid;
  const std::pair<const char *, u64> values[] = {
      {"hidden_block_count_x", grid[0]},
      {"hidden_block_count_y", grid[1]},
      {"hidden_block_count_z", grid[2]},
      {"hidden_group_size_x", program.metadata.workgroupSize},
      {"hidden_group_size_y", 1},
      {"hidden_group_size_z", 1},
      {"hidden_grid_dims", grid[2] > 1 ? 3 : 1 + (grid[1] > 1)},
      {"hidden_dynamic_lds_size", launch.ldsSize},
      {"hidden_shared_base", kLdsAperture >> 32},
      {"hidden_private_base", kScratchAperture >> 32},
      {"hidden_queue_ptr", kQueueAddress},
      {"hidden_hostcall_buffer", kHostcallAddress},
      {"hidden_printf_buffer", kHostcallAddress}};
  for (auto [name, value] : values)
    if (kind == name)
      return value;
  return 0;
}

std::vector<Region> Dispatcher::regions() {
  std::vector<Region> regions = launch.buffers;
  regions.push_back({kKernargAddress, kernarg.size(), kernarg.data(), false});
  regions.push_back({kPacketAddress, packet.size(), packet.data(), false});
  regions.push_back({kQueueAddress, queue.size(), queue.data(), false});
  regions.push_back({kDataAddress, data.size(), data.data(), true});
  return regions;
}

/// Of the host's memory, for one resident workgroup.
u64 Dispatcher::bytesEach() const {
  u64 eachThread = 4 * program.vgprCount + program.metadata.scratchSize + 64;
  return allottedLds(program, launch.ldsSize) + u64(wavesPerWorkgroup()) * kLanes * eachThread;
}

u64 Dispatcher::resident() const {
  // A large grid of an ordinary kernel is not refused for a crowd that only a barrier would need.
  u64 affordable = std::max(kMaxResidentBytes / bytesEach(), kLeastCrowd);
  return launch.resident.value_or(
      std::min<u64>(workgroupsThatFit(program, launch.ldsSize, launch.ldsLimit), affordable));
}

void Dispatcher::start(Workgroup &group) {
  const auto &grid = launch.grid;
  group.id = {u32(group.number % grid[0]), u32(group.number / grid[0] % grid[1]),
              u32(group.number / grid[0] / grid[1])};
  group.lds.resize(allottedLds(program, launch.ldsSize));
  group.waves.resize(group.unfinished = wavesPerWorkgroup());
  if (launch.noise)
    fill(group.lds.data(), group.lds.size(), noise);
  for (u32 index = 0; index < group.waves.size(); ++index) {
    Wave &wave = group.waves[index];
    wave.group = &group, wave.index = index, wave.pc = program.entry;
    wave.threads = lowBits(program.metadata.workgroupSize - index * kLanes);
    wave.vgprs.resize(program.vgprCount * kLanes);
    wave.scratch.resize(program.metadata.scratchSize * kLanes);
    if (launch.noise) {
      fill(wave.sgpr.data(), 4 * (kVcc + 2), noise);
      fill(wave.vgprs.data(), 4 * wave.vgprs.size(), noise);
      fill(wave.scratch.data(), wave.scratch.size(), noise);
    }
    for (unsigned lane = 0; lane < kLanes; ++lane)
      wave.vgprs[lane] = index * kLanes + lane;
    if (index == 0)
      setScalarRegisters(wave);
    else
      wave.sgpr = group.waves[0].sgpr;
    wave.setPair(kExec, wave.threads);
  }
}

/// In the order of AMDGPUUsage's "Initial Kernel Execution State".
void Dispatcher::setScalarRegisters(Wave &wave) const {
  u32 next = 0;
  auto give = [&](const char *setting, std::initializer_list<u32> values, bool byDefault = false) {
    if (program.setting(setting, byDefault))
      for (u32 value : values)
        wave.sgpr[next++] = value;
  };
  // Every wave's scratch starts at 0. The descriptor adds the lane's number to each address.
  give("user_sgpr_private_segment_buffer", {0, 1u << 31, ~0u, 1 << 23});
  give("user_sgpr_dispatch_ptr", {u32(kPacketAddress), kPacketAddress >> 32});
  give("user_sgpr_queue_ptr", {u32(kQueueAddress), kQueueAddress >> 32});
  give("user_sgpr_kernarg_segment_ptr", {u32(kKernargAddress), kKernargAddress >> 32});
  give("user_sgpr_dispatch_id", {0, 0});
  give("user_sgpr_flat_scratch_init", {0, 0});
  give("user_sgpr_private_segment_size", {program.metadata.scratchSize});
  u64 offset = 4 * u64(program.setting("user_sgpr_kernarg_preload_offset"));
  u32 length = std::min(program.setting("user_sgpr_kernarg_preload_length"), 32u);
  for (u32 i = 0; i < length && offset + 4 <= kernarg.size(); ++i, offset += 4)
    std::memcpy(&wave.sgpr[next++], &kernarg[offset], 4);
  next = std::min(program.setting("user_sgpr_count", next), 32u);

  give("system_sgpr_workgroup_id_x", {wave.group->id[0]}, true);
  give("system_sgpr_workgroup_id_y", {wave.group->id[1]});
  give("system_sgpr_workgroup_id_z", {wave.group->id[2]});
  give("system_sgpr_workgroup_info", {wavesPerWorkgroup()});
  wave.sgpr[next] = 0; // The wave's scratch offset, if it is enabled.

  wave.sgpr[kMode] = program.setting("float_round_mode_32") % 4 |
                     program.setting("float_round_mode_16_64") % 4 << 2 |
                     program.setting("float_denorm_mode_32") % 4 << 4 | 0x3c0 |
                     (program.setting("fp16_overflow") ? kModeFp16Overflow : 0);
}

} // namespace executor
