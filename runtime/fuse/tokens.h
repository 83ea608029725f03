// What single tokens of OpenCL C mean.
#pragma once

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace clweave::fuse {

/// A pragma is one token, which begins with '#'.
using Tokens = std::vector<std::string>;

/// Generated code has this before every name that it declares.
inline constexpr std::string_view kReservedPrefix = "clweave_";

inline bool is_one_of(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, token) != words.end();
}

/// For the keywords that may also be spelled with two underscores in front.
inline bool is_keyword(std::string_view token, std::string_view keyword) {
  return token == keyword || (token.starts_with("__") && token.substr(2) == keyword);
}

inline bool is_word(std::string_view token) {
  return !token.empty() &&
         (std::isalpha(static_cast<unsigned char>(token[0])) != 0 || token[0] == '_');
}
inline bool is_attribute(std::string_view token) {
  return is_one_of(token, {"__attribute__", "__attribute"});
}
inline bool is_opening(std::string_view token) { return is_one_of(token, {"(", "[", "{"}); }

inline bool asks_about_items(std::string_view token) {
  return is_one_of(token, {"get_global_id", "get_global_size", "get_global_offset", "get_work_dim",
                           "get_global_linear_id"});
}
inline bool asks_about_groups(std::string_view token) {
  return is_one_of(token, {"get_local_id", "get_local_size", "get_enqueued_local_size",
                           "get_group_id", "get_num_groups", "get_local_linear_id"});
}

/// The bracket that closes the one at `open`, or the last token.
inline std::size_t closing(const Tokens& tokens, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < tokens.size(); ++at) {
    if (is_opening(tokens[at])) ++depth;
    if (is_one_of(tokens[at], {")", "]", "}"}) && --depth == 0) return at;
  }
  return tokens.size() - 1;
}

}  // namespace clweave::fuse
