#include "reader/Metadata.h"

namespace executor {
namespace {

constexpr u32 kMaxKernargSize = 64 << 10, kMaxScratchSize = 128 << 10;
constexpr u32 kDynamicStackSize = 16 << 10;

} // namespace

void MetadataReader::readLine(Text line) {
  size_t indent = line.find_first_not_of(" -");
  if (indent == Text::npos)
    return;
  bool startsItem = line.substr(0, indent).find('-') != Text::npos;
  Text value = line.substr(indent), key = takeUntil(value, ":");
  if (argumentsIndent && indent > argumentsIndent) {
    if (startsItem || metadata.arguments.empty())
      metadata.arguments.emplace_back();
    return readArgumentField(key, trim(value));
  }
  argumentsIndent = key == ".args" ? indent : 0;
  readKernelField(key, trim(value));
}

void MetadataReader::readArgumentField(Text key, Text value) {
  Argument &argument = metadata.arguments.back();
  if (key == ".offset")
    argument.offset = expectNumber(value, kMaxKernargSize);
  else if (key == ".size")
    argument.size = expectNumber(value, kMaxKernargSize);
  else if (key == ".value_kind")
    argument.kind = value;
}

void MetadataReader::readKernelField(Text key, Text value) {
  if (key == ".kernarg_segment_size")
    metadata.kernargSize = expectNumber(value, kMaxKernargSize);
  else if (key == ".group_segment_fixed_size")
    metadata.staticLdsSize = expectNumber(value, kMaxLdsSize);
  else if (key == ".private_segment_fixed_size")
    metadata.scratchSize = expectNumber(value, kMaxScratchSize);
  else if (key == ".max_flat_workgroup_size")
    metadata.workgroupSize = expectNumber(value, 1024);
  else if (key == ".vgpr_count")
    metadata.vgprCount = expectNumber(value, 2 * kVgprs);
  else if (key == ".sgpr_count")
    metadata.sgprCount = expectNumber(value, kSgprs);
  else if (key == ".uses_dynamic_stack")
    hasDynamicStack = value == "true";
  else if (key == ".wavefront_size" && value != "64")
    throw AssemblyError("only waves of 64 lanes are modelled, not " + quote(value));
}

Metadata MetadataReader::finish() {
  if (!metadata.workgroupSize)
    throw AssemblyError("no .amdgpu_metadata block gives a .max_flat_workgroup_size");
  for (const Argument &argument : metadata.arguments)
    if (!argument.size || argument.offset + argument.size > metadata.kernargSize)
      throw AssemblyError("the metadata has an argument that is empty or outside the "
                          ".kernarg_segment_size");
  if (hasDynamicStack)
    metadata.scratchSize += kDynamicStackSize;
  return metadata;
}

} // namespace executor
