// Small helpers for taking assembly text apart.
#pragma once

#include "Support.h"

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

namespace executor {

using Text = std::string_view;

inline Text trim(Text text) {
  size_t first = text.find_first_not_of(" \t\r");
  return first == Text::npos ? Text()
                             : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

inline bool startsWith(Text text, Text prefix) { return text.substr(0, prefix.size()) == prefix; }

inline bool stripPrefix(Text &text, Text prefix) {
  return startsWith(text, prefix) && (text.remove_prefix(prefix.size()), true);
}

inline bool stripSuffix(Text &text, Text suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix &&
         (text.remove_suffix(suffix.size()), true);
}

/// Strips both or neither.
inline bool stripAround(Text &text, Text prefix, Text suffix) {
  Text inner = text;
  return stripPrefix(inner, prefix) && stripSuffix(inner, suffix) && (text = inner, true);
}

/// Removes and returns what stands before the first of `separators`, and removes that too.
inline Text takeUntil(Text &text, Text separators) {
  Text head = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

/// Splits at commas and blanks that stand outside brackets and quotes.
inline std::vector<Text> splitWords(Text text) {
  std::vector<Text> words;
  size_t start = 0;
  int depth = 0;
  bool isQuoted = false;
  for (size_t i = 0; i <= text.size(); ++i) {
    char c = i < text.size() ? text[i] : ' ';
    if (isQuoted && c == '\\' && i + 1 < text.size())
      ++i;
    else if (c == '"')
      isQuoted = !isQuoted;
    else if (!isQuoted)
      depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (i == text.size() || (!depth && !isQuoted && (c == ',' || c == ' ' || c == '\t'))) {
      if (i > start)
        words.push_back(text.substr(start, i - start));
      start = i + 1;
    }
  }
  return words;
}

/// The mnemonic without its encoding suffix.
inline Text opcodeName(Text mnemonic) {
  for (Text suffix : {"_e32", "_e64", "_dpp", "_sdwa"})
    stripSuffix(mnemonic, suffix);
  return mnemonic;
}

inline std::optional<i64> parseInteger(Text text) {
  text = trim(text);
  bool isNegative = stripPrefix(text, "-");
  int base = stripPrefix(text, "0x") || stripPrefix(text, "0X") ? 16
             : stripPrefix(text, "0b")                          ? 2
                                                                : 10;
  u64 value;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return isNegative ? -value : value;
}

/// Quotes a piece of the input for a message: short, and only printable ASCII.
inline std::string quote(Text text) {
  std::string result = "`";
  for (char c : text.substr(0, 60))
    result += c >= ' ' && c <= '~' ? c : '?';
  return result + (text.size() > 60 ? "...`" : "`");
}

inline u32 expectNumber(Text text, u32 largest) {
  std::optional<i64> value = parseInteger(text);
  if (!value || *value < 0 || *value > largest)
    throw AssemblyError("expected a number from 0 to " + std::to_string(largest) + ", not " +
                        quote(text));
  return *value;
}

} // namespace executor
