#include "reader/Listing.h"

#include <algorithm>

namespace executor {
namespace {

constexpr size_t kMaxTextSize = 256 << 20, kMaxInstructions = 1 << 20, kMaxDataSize = 16 << 20;
constexpr size_t kMaxInlineDepth = 64;

/// Undoes the assembler's escapes.
std::string unquote(Text text) {
  if (!stripAround(text, "\"", "\""))
    throw AssemblyError("expected a string, not " + quote(text));
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      result += text[i];
      continue;
    }
    unsigned octal = 0, digits = 0;
    for (; digits < 3 && i + 1 < text.size() && text[i + 1] >= '0' && text[i + 1] <= '7'; ++digits)
      octal = 8 * octal + (text[++i] - '0');
    size_t letter = digits ? Text::npos : Text("bfnrt").find(text[++i]);
    result += digits ? char(octal) : letter != Text::npos ? "\b\f\n\r\t"[letter] : text[i];
  }
  return result;
}

/// Removes the comment from `line` and returns it.
Text takeComment(Text &line) {
  bool isQuoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (isQuoted && line[i] == '\\')
      ++i;
    else if (line[i] == '"')
      isQuoted = !isQuoted;
    else if (!isQuoted && (line[i] == ';' || (line[i] == '/' && line.substr(i, 2) == "//"))) {
      Text comment = line.substr(i + 1);
      line = line.substr(0, i);
      return comment;
    }
  }
  return {};
}

/// Removes a leading `label:` from `line` and returns the label.
std::optional<Text> takeLabel(Text &line) {
  size_t end = startsWith(line, "\"") ? line.find('"', 1) + 1 : line.find_first_of(": \t");
  if (end == 0 || end >= line.size() || line[end] != ':')
    return std::nullopt;
  Text label = line.substr(0, end);
  line = trim(line.substr(end + 1));
  return label;
}

bool isBranch(Text name) { return name == "s_branch" || startsWith(name, "s_cbranch"); }

class ListingReader {
public:
  explicit ListingReader(bool keepsWaveBarriers) : keepsWaveBarriers(keepsWaveBarriers) {}
  Listing read(Text text);

private:
  enum class Section { Code, Data, Other, Metadata };
  using Path = std::shared_ptr<const std::string>;
  struct Loc {
    u32 file, line, column;
    Text comment;
  };

  void readLine(Text line);
  void readComment(Text comment);
  void defineLabel(Text label, Text comment);
  void readDirective(Text name, Text rest, Text comment);
  void readData(Text name, const std::vector<Text> &words);
  void readFile(const std::vector<Text> &words);
  void readInstruction(Text line);
  void addInstruction(Text name, Text line);
  std::vector<Location> chainOf(const Loc &loc) const;

  const bool keepsWaveBarriers;
  Listing listing;
  Section section = Section::Code;
  u32 lineNumber = 0;
  std::map<u32, Path> files;
  std::map<std::string, Path, std::less<>> filesByName;
  std::vector<Loc> locs = {{}};
};

Listing ListingReader::read(Text text) {
  if (text.size() > kMaxTextSize)
    throw AssemblyError("the assembly is larger than 256 MiB");
  while (!text.empty())
    atLine(++lineNumber, [&] { readLine(takeUntil(text, "\n")); });
  listing.endsInsideMetadata = section == Section::Metadata;
  for (const Loc &loc : locs)
    listing.sources.push_back(chainOf(loc));
  return std::move(listing);
}

void ListingReader::readLine(Text line) {
  if (section == Section::Metadata) {
    if (trim(line) == ".end_amdgpu_metadata")
      section = Section::Other, listing.hasMetadata = true;
    else
      listing.metadata.push_back({line, lineNumber});
    return;
  }
  Text comment = takeComment(line);
  line = trim(line);
  if (line.empty())
    return readComment(trim(comment));
  while (std::optional<Text> label = takeLabel(line))
    defineLabel(*label, trim(comment));
  if (startsWith(line, ".")) {
    Text name = takeUntil(line, " \t");
    readDirective(name, trim(line), comment);
  } else if (!line.empty()) {
    readInstruction(line);
  }
}

void ListingReader::readComment(Text comment) {
  if (section != Section::Code)
    return;
  if (startsWith(comment, "%bb.")) {
    takeUntil(comment, ";");
    listing.blocks.push_back({{}, trim(comment), u32(listing.origins.size())});
  } else if (keepsWaveBarriers && comment == kWaveBarrier.substr(2)) {
    addInstruction(kWaveBarrier, kWaveBarrier);
  }
}

void ListingReader::defineLabel(Text label, Text comment) {
  u32 pc = listing.origins.size();
  u64 address = section == Section::Code ? addressOfPc(pc) : kDataAddress + listing.data.size();
  if (parseInteger(label))
    listing.localLabels[label].push_back(pc);
  else if (section != Section::Other && !listing.symbols.emplace(label, address).second)
    throw AssemblyError("the label " + quote(label) + " is defined twice");
  // Debugging information has labels of its own, which no branch names.
  if (section == Section::Code && !startsWith(label, ".Ltmp") && !startsWith(label, ".Lfunc"))
    listing.blocks.push_back({label, comment, pc});
}

void ListingReader::readDirective(Text name, Text rest, Text comment) {
  if (name == ".section") {
    stripPrefix(rest, "\"");
    name = takeUntil(rest, ",\"");
    section = Section::Other;
  }
  if (startsWith(name, ".text")) {
    section = Section::Code;
  } else if (startsWith(name, ".rodata") || startsWith(name, ".data") || startsWith(name, ".bss")) {
    section = Section::Data;
  } else if (name == ".amdgpu_metadata") {
    section = Section::Metadata;
  } else if (name == ".amdgcn_target") {
    stripAround(rest, "\"", "\"");
    Text chip = takeUntil(rest, ":");
    listing.target = {chip.substr(chip.rfind('-') + 1), lineNumber};
  } else if (name == ".amdhsa_kernel") {
    listing.kernels.push_back(rest);
  } else if (stripPrefix(name, ".amdhsa_")) {
    if (std::optional<i64> value = parseInteger(rest))
      listing.descriptor[std::string(name)] = *value;
  } else if (name == ".file") {
    readFile(splitWords(rest));
  } else if (name == ".loc") {
    std::vector<Text> words = splitWords(rest);
    words.resize(3, "0");
    locs.push_back({expectNumber(words[0], ~0u), expectNumber(words[1], ~0u),
                    u32(parseInteger(words[2]).value_or(0)), comment});
  } else if (section == Section::Data) {
    readData(name, splitWords(rest));
  } else if (section == Section::Code) {
    // These would make or change code, so skipping them would run a different listing.
    for (Text code :
         {".byte", ".short", ".long", ".int", ".quad", ".rept", ".irp", ".macro", ".if"})
      if (startsWith(name, code))
        return readInstruction(name);
  }
}

void ListingReader::readData(Text name, const std::vector<Text> &words) {
  if (words.empty())
    return;
  size_t width = name == ".byte"    ? 1
                 : name == ".short" ? 2
                 : name == ".long"  ? 4
                 : name == ".quad"  ? 8
                                    : 0;
  if (width) {
    // The only symbols seen here are LDS variables, and Triton's one starts at 0.
    for (Text word : words)
      listing.appendData(parseInteger(word).value_or(0), width);
  } else if (name == ".zero" || name == ".space") {
    u32 fill = words.size() > 1 ? expectNumber(words[1], 255) : 0;
    for (u32 count = expectNumber(words[0], kMaxDataSize); count; --count)
      listing.appendData(fill, 1);
  } else if (name == ".ascii" || name == ".asciz") {
    for (char c : unquote(words[0]))
      listing.appendData(c, 1);
    listing.appendData(0, name == ".asciz");
  } else if (name == ".p2align") {
    listing.appendData(0, -listing.data.size() & lowBits(expectNumber(words[0], 16)));
  }
}

void ListingReader::readFile(const std::vector<Text> &words) {
  if (words.size() < 2 || !parseInteger(words[0]))
    return;
  std::string path = unquote(words[1]);
  if (words.size() > 2 && startsWith(words[2], "\"")) {
    std::string name = unquote(words[2]);
    path = path.empty() || startsWith(name, "/") ? name : path + "/" + name;
  }
  Path &file = files[expectNumber(words[0], ~0u)] = std::make_shared<const std::string>(path);
  filesByName.emplace(path.substr(path.rfind('/') + 1), file);
}

void ListingReader::readInstruction(Text line) {
  Text rest = line, name = opcodeName(takeUntil(rest, " \t"));
  if (startsWith(trim(rest), "="))
    return; // A symbol's assignment.
  auto isNameCharacter = [](char c) { return std::isalnum(u8(c)) || c == '_' || c == '.'; };
  if (section != Section::Code || name.empty() ||
      !std::all_of(name.begin(), name.end(), isNameCharacter))
    throw AssemblyError("cannot read " + quote(line));
  addInstruction(name, line);
}

void ListingReader::addInstruction(Text name, Text line) {
  if (listing.origins.size() == kMaxInstructions)
    throw AssemblyError("the assembly has more than 1048576 instructions");
  // Old LLVMs print no comment at a block that no branch names.
  u32 pc = listing.origins.size();
  if (pc > listing.blocks.back().start && isBranch(listing.origins.back().name) && !isBranch(name))
    listing.blocks.push_back({{}, {}, pc});
  listing.origins.push_back(
      {std::string(name), std::string(line), lineNumber, u32(locs.size() - 1), {}});
}

/// LLVM prints where code was inlined only in the comment: `a.py:1:2 @[ b.py:3:4 @[ ... ] ]`.
std::vector<Location> ListingReader::chainOf(const Loc &loc) const {
  std::vector<Location> chain;
  if (auto file = files.find(loc.file); file != files.end() && loc.line)
    chain.push_back({file->second, loc.line, loc.column});
  Text rest = loc.comment;
  for (size_t start; chain.size() < kMaxInlineDepth && (start = rest.find("@[ ")) != Text::npos;) {
    rest.remove_prefix(start + 3);
    Text place = rest.substr(0, rest.find(" @[ "));
    place = place.substr(0, place.find_last_not_of(" ]\r") + 1);
    u32 numbers[2] = {}; // The column is left out when it is 0.
    for (int i = 0; i < 2; ++i) {
      size_t colon = place.rfind(':');
      if (auto number = colon == Text::npos ? std::nullopt : parseInteger(place.substr(colon + 1)))
        numbers[1] = numbers[0], numbers[0] = *number, place = place.substr(0, colon);
    }
    auto known = startsWith(place, "/") ? filesByName.end()
                                        : filesByName.find(place.substr(place.rfind('/') + 1));
    if (numbers[0])
      chain.push_back(
          {known == filesByName.end() ? std::make_shared<const std::string>(place) : known->second,
           numbers[0], numbers[1]});
  }
  return chain;
}

} // namespace

void Listing::appendData(u64 value, size_t size) {
  if (data.size() + size > kMaxDataSize)
    throw AssemblyError("the assembly holds more than 16 MiB of data");
  data.resize(data.size() + size);
  for (size_t i = 0; i < std::min<size_t>(size, 8); ++i)
    data[data.size() - size + i] = value >> 8 * i;
}

std::optional<u32> Listing::findLabel(Text word, u32 pc) const {
  if (auto symbol = symbols.find(word); symbol != symbols.end() && symbol->second < kDataAddress)
    return (symbol->second - kCodeAddress) / 4;
  bool isForward = stripSuffix(word, "f");
  auto label = isForward || stripSuffix(word, "b") ? localLabels.find(word) : localLabels.end();
  if (label == localLabels.end())
    return std::nullopt;
  const std::vector<u32> &pcs = label->second;
  size_t index = std::upper_bound(pcs.begin(), pcs.end(), pc) - pcs.begin() - !isForward;
  return index < pcs.size() ? std::optional(pcs[index]) : std::nullopt;
}

std::vector<std::vector<u32>> Listing::successors() const {
  std::unordered_map<Text, u32> named;
  for (u32 block = 0; block < blocks.size(); ++block)
    if (!blocks[block].label.empty())
      named[blocks[block].label] = block;
  auto blockAt = [&](u32 pc) -> u32 {
    auto isAfter = [](u32 at, const Block &block) { return at < block.start; };
    return std::upper_bound(blocks.begin(), blocks.end(), pc, isAfter) - blocks.begin() - 1;
  };
  std::vector<std::vector<u32>> result(blocks.size());
  for (u32 block = 0; block < blocks.size(); ++block) {
    Text name;
    for (u32 pc = blocks[block].start; pc < endOf(block); ++pc) {
      Text target = origins[pc].text;
      name = takeUntil(target, " \t"), target = trim(target);
      if (!isBranch(name))
        continue;
      if (std::optional<u32> to = findLabel(target, pc))
        result[block].push_back(named.count(target) ? named[target] : blockAt(*to));
      else if (startsWith(target, ".L") &&
               hasMetadata) // A text that is cut short has its own error.
        atLine(origins[pc].assemblyLine,
               [&] { throw AssemblyError("the label " + quote(target) + " is not defined"); });
    }
    bool runsOn =
        name != "s_branch" && !startsWith(name, "s_endpgm") && !startsWith(name, "s_setpc");
    if (runsOn && block + 1 < blocks.size())
      result[block].push_back(block + 1);
  }
  return result;
}

Listing readListing(Text text, bool keepsWaveBarriers) {
  return ListingReader(keepsWaveBarriers).read(text);
}

} // namespace executor
