#include "runtime/fuse/outline.h"

#include <algorithm>
#include <set>
#include <utility>

namespace clweave::fuse {
namespace {

using Kind = Declaration::Kind;

bool takes_parentheses(const std::string& token) {
  return is_attribute(token) || is_one_of(token, {"__typeof__", "__typeof", "typeof", "_Alignas"});
}

bool ends_declarator(const std::string& token) {
  return is_one_of(token, {";", ",", "=", "[", ":"}) || is_attribute(token);
}

// Reads from `at` to the end of one declaration.
Declaration read_declaration(const Tokens& tokens, std::size_t& at) {
  const std::size_t first = at;
  Declaration result;
  bool may_be_function = true;
  for (; at + 1 < tokens.size() && tokens[at] != ";"; ++at) {
    const std::string& token = tokens[at];
    if (token == "=" || token == "typedef") may_be_function = false;
    if (may_be_function && is_word(token) && tokens[at + 1] == "(" && !takes_parentheses(token)) {
      may_be_function = false;
      result.kind = Kind::prototype;
      result.name_at = at - first;
    }
    if (!is_opening(token)) continue;
    result.body_at = at - first;
    at = closing(tokens, at);
    if (token == "{" && result.kind == Kind::prototype) {
      result.kind = Kind::function;
      break;
    }
  }
  at = std::min(at + 1, tokens.size());
  result.tokens.assign(tokens.begin() + first, tokens.begin() + at);
  return result;
}

// Finds the names that a declaration adds to file scope, and the words that are no such name.
class NameScan {
 public:
  explicit NameScan(Declaration& declaration)
      : declaration_(declaration), tokens_(declaration.tokens) {
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      const bool is_member = at != 0 && is_one_of(tokens_[at - 1], {".", "->"});
      declaration.is_name.push_back(is_word(tokens_[at]) && !is_member);
    }
    for (std::size_t at = 0; at + 1 < tokens_.size(); ++at) {
      if (is_attribute(tokens_[at])) skip_attribute_names(at);
      if (is_one_of(tokens_[at], {"struct", "union", "enum"})) read_tagged_type(at);
    }
    if (declaration.is_callable()) {
      names.push_back(tokens_[declaration.name_at]);
    } else {
      read_declarators();
    }
  }

  std::vector<std::string> names;

 private:
  // Visits the tokens between two brackets, but none within further ones.
  template <class Visit>
  void for_each_within(std::size_t open, Visit visit) const {
    for (std::size_t at = open + 1, end = closing(tokens_, open); at < end; ++at) {
      visit(at);
      if (is_opening(tokens_[at])) at = closing(tokens_, at);
    }
  }

  void skip_attribute_names(std::size_t at) {
    for_each_within(at + 2, [&](std::size_t word) { declaration_.is_name[word] = false; });
  }

  void read_tagged_type(std::size_t keyword) {
    std::size_t at = keyword + 1;
    while (is_attribute(tokens_[at])) at = closing(tokens_, at + 1) + 1;
    const bool has_tag = is_word(tokens_[at]);
    const std::size_t body = at + (has_tag ? 1 : 0);
    if (has_tag) tags_.insert(at);
    const bool is_at_file_scope = !declaration_.is_callable();
    if (has_tag && is_at_file_scope && is_one_of(tokens_[body], {"{", ";"})) {
      names.push_back(tokens_[at]);
    }
    if (tokens_[body] != "{") return;
    for_each_within(body, [&](std::size_t word) {
      if (tokens_[keyword] != "enum") {
        if (ends_declarator(tokens_[word + 1])) declaration_.is_name[word] = false;
      } else if (is_at_file_scope && is_one_of(tokens_[word - 1], {"{", ","})) {
        names.push_back(tokens_[word]);
      }
    });
  }

  void read_declarators() {
    const bool is_typedef = std::ranges::count(tokens_, "typedef") != 0;
    bool is_in_initializer = false;
    for (std::size_t at = 0; at + 1 < tokens_.size(); ++at) {
      const std::string& token = tokens_[at];
      if (token == "=" || token == ",") is_in_initializer = token == "=";
      // As in `typedef float (*Rows)[4]`, where the name is inside parentheses.
      if (token == "(" && tokens_[at + 1] == "*" && !is_in_initializer) continue;
      if (is_opening(token)) at = closing(tokens_, at);
      if (is_in_initializer || !is_word(token) || tags_.contains(at)) continue;
      const std::string& next = tokens_[at + 1];
      const bool is_last_word = !is_attribute(next) || !is_word(after_attribute(at + 1));
      if (next == ")" || (ends_declarator(next) && is_last_word && !is_tag_keyword(token))) {
        names.push_back(token);
        if (!is_typedef) declaration_.kind = Kind::variable;
      }
    }
  }

  static bool is_tag_keyword(const std::string& token) {
    return is_one_of(token, {"struct", "union", "enum"});
  }
  [[nodiscard]] const std::string& after_attribute(std::size_t at) const {
    return tokens_[std::min(closing(tokens_, at + 1) + 1, tokens_.size() - 1)];
  }

  Declaration& declaration_;
  const Tokens& tokens_;
  std::set<std::size_t> tags_;
};

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> Declaration::parameters() const {
  std::vector<std::pair<std::size_t, std::size_t>> found;
  const std::size_t end = closing(tokens, name_at + 1);
  for (std::size_t at = name_at + 2, first = at; at <= end; ++at) {
    if (is_opening(tokens[at])) {
      at = closing(tokens, at);
    } else if (at == end || tokens[at] == ",") {
      const bool is_empty = at == first || (at == first + 1 && tokens[first] == "void");
      if (!is_empty) found.emplace_back(first, at);
      first = at + 1;
    }
  }
  return found;
}

Outline::Outline(const Tokens& tokens) {
  for (std::size_t at = 0; at < tokens.size();) {
    if (tokens[at].starts_with('#')) {
      add_pragma(tokens[at++]);
    } else {
      add(read_declaration(tokens, at));
    }
  }
}

void Outline::add_pragma(const std::string& pragma) {
  const auto mentions = [&](const char* text) { return pragma.find(text) != std::string::npos; };
  const bool is_extension = mentions("OPENCL EXTENSION");
  if (mentions("diagnostic") || (is_extension && mentions("disable"))) return;
  if (!mentions("OPENCL") && !mentions("STDC")) obstacle = "its program has " + pragma;
  // An extension for a floating type may change the type of literals.
  (is_extension && !mentions("_fp") ? extensions : settings) += pragma + '\n';
  const auto has_code = [](const Declaration& earlier) { return earlier.kind == Kind::function; };
  if (!is_extension && std::ranges::any_of(declarations_, has_code)) {
    obstacle = "its program changes a pragma between functions";
  }
}

void Outline::add(Declaration declaration) {
  declaration.names = NameScan(declaration).names;
  for (const std::string& name : declaration.names) by_name_.emplace(name, declarations_.size());
  if (declaration.names.empty()) nameless_.push_back(declarations_.size());
  has_overloads |= std::ranges::any_of(declaration.tokens, [](const std::string& token) {
    return is_one_of(token, {"overloadable", "__overloadable__"});
  });
  declarations_.push_back(std::move(declaration));
}

const Declaration* Outline::function(const std::string& name) const {
  for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) {
    if (declarations_[entry->second].kind == Kind::function) return &declarations_[entry->second];
  }
  return nullptr;
}

std::vector<const Declaration*> Outline::reached_from(const std::string& name) const {
  std::set<std::size_t> reached(nameless_.begin(), nameless_.end());
  std::vector<std::size_t> unread = nameless_;
  const auto reach = [&](const std::string& word) {
    for (auto [entry, end] = by_name_.equal_range(word); entry != end; ++entry) {
      if (reached.insert(entry->second).second) unread.push_back(entry->second);
    }
  };
  for (reach(name); !unread.empty();) {
    const Declaration& next = declarations_[unread.back()];
    unread.pop_back();
    for (std::size_t at = 0; at < next.tokens.size(); ++at) {
      // A variable may have the name of a function, which is only ever called.
      if (!next.is_name[at]) continue;
      if (function(next.tokens[at]) == nullptr || next.tokens[at + 1] == "(")
        reach(next.tokens[at]);
    }
  }
  std::vector<const Declaration*> found;
  found.reserve(reached.size());
  for (const std::size_t index : reached) found.push_back(&declarations_[index]);
  return found;
}

}  // namespace clweave::fuse
