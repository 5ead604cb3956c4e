#pragma once

#include "program/Program.h"
#include "reader/Text.h"

namespace executor {

/// Reads the YAML of an `.amdgpu_metadata` block as LLVM prints it, a line at a time.
class MetadataReader {
public:
  void readLine(Text line);
  Metadata finish();

private:
  void readArgumentField(Text key, Text value);
  void readKernelField(Text key, Text value);

  Metadata metadata;
  size_t argumentsIndent = 0; // Of the `.args` key while inside it, else 0.
  bool hasDynamicStack = false;
};

} // namespace executor
