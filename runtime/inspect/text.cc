#include "runtime/inspect/text.h"

#include <boost/nowide/utf/convert.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>

namespace clweave::inspect {
namespace {

constexpr std::size_t kMostNamesListed = 12;

template <class To, class From>
std::basic_string<To> recoded(std::basic_string_view<From> text) {
  return boost::nowide::utf::convert_string<To>(text.data(), text.data() + text.size());
}

std::u32string printable_characters(std::string_view text) {
  std::u32string characters = recoded<char32_t>(text);
  std::ranges::replace_if(
      characters,
      [](char32_t c) { return (c < ' ' && c != '\n') || c == 0x7F || c == 0xFFFE || c == 0xFFFF; },
      ' ');
  return characters;
}

std::string with_unit(double value, double step, const std::array<const char*, 4>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  const int decimals = unit == 0 || value >= 99.95 ? 0 : (value >= 9.995 ? 1 : 2);
  return fixed(value, decimals) + ' ' + units[unit];
}

}  // namespace

std::string printable(std::string_view text) {
  return recoded<char, char32_t>(printable_characters(text));
}

std::string one_line(std::string_view text, std::size_t most) {
  std::u32string characters = printable_characters(text);
  std::ranges::replace(characters, '\n', ' ');
  if (characters.size() > most) characters.resize(most), characters += U'…';
  return recoded<char, char32_t>(characters);
}

std::string fixed(double value, int decimals) {
  std::array<char, 400> digits{};
  return {
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string text_of(std::chrono::nanoseconds time) {
  return with_unit(time.count(), 1000, {"ns", "µs", "ms", "s"});
}

std::string size_text(std::size_t bytes) {
  return with_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB"});
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string tally(const std::vector<std::string>& names, const char* separator) {
  std::map<std::string, std::size_t> counts;
  std::vector<std::string> order;
  for (const std::string& name : names) {
    if (counts[name]++ == 0) order.push_back(name);
  }
  std::string text;
  for (std::size_t index = 0; index < std::min(order.size(), kMostNamesListed); ++index) {
    text.append(index == 0 ? "" : separator).append(order[index]);
    if (counts[order[index]] > 1) text.append(" x ").append(std::to_string(counts[order[index]]));
  }
  if (order.size() > kMostNamesListed) {
    text.append(separator).append("and " + std::to_string(order.size() - kMostNamesListed) +
                                  " more");
  }
  return text;
}

const char* name_of(graph::Hazard hazard) {
  return std::array{"RAW", "WAR", "WAW", "storage"}.at(static_cast<std::size_t>(hazard));
}

const char* name_of(TracedTask::Kind kind) {
  return std::array{"kernel", "transfer", "command", "host", "native", "loop"}.at(
      static_cast<std::size_t>(kind));
}

const char* name_of(TracedTask::State state) {
  return std::array{"unfinished", "done", "failed", "skipped"}.at(static_cast<std::size_t>(state));
}

std::string without_numbers(const std::string& name) {
  std::string rest;
  bool is_in_number = false;
  for (const char c : name) {
    const bool is_digit = std::isdigit(static_cast<unsigned char>(c)) != 0;
    if (!is_digit || !is_in_number) rest += is_digit ? '*' : c;
    is_in_number = is_digit;
  }
  return rest;
}

std::string family_of(const TracedTask& task) {
  if (task.kind == TracedTask::Kind::kernel) return task.name;
  const bool is_own =
      task.kind == TracedTask::Kind::transfer || task.kind == TracedTask::Kind::command;
  const std::size_t space = task.name.find(' ');
  return is_own && space != std::string::npos ? task.name.substr(0, space) + " *"
                                              : without_numbers(task.name);
}

std::string label_of(const TracedTask& task) {
  return one_line(task.name) + " #" + std::to_string(task.number);
}

}  // namespace clweave::inspect
