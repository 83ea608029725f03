#include "runtime/fuse/kernel_code.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "runtime/fuse/built_ins.h"

namespace clweave::fuse {
namespace {

using Kind = Declaration::Kind;

bool is_barrier(const std::string& token) {
  return is_one_of(token, {"barrier", "work_group_barrier", "wait_group_events"}) ||
         token.starts_with("async_work_group_");
}

// Built-in functions that may ask which work-item runs them, and that cannot be restated.
bool may_know_its_item(const std::string& function) {
  if (function.starts_with("__")) {
    return !is_attribute(function) &&
           !is_one_of(function, {"__typeof__", "__typeof", "__alignof__", "__builtin_expect"});
  }
  return (function.starts_with("get_") && function != "get_fence") ||
         function.starts_with("work_group_") || function.starts_with("enqueue_") ||
         function.find("sub_group") != std::string::npos;
}

// Whether the address space at `at` is a variable's own, and not that of what it points to.
bool qualifies_variable(const Tokens& tokens, std::size_t at) {
  const bool follows_star = at != 0 && tokens[at - 1] == "*";
  for (; at < tokens.size() && !is_one_of(tokens[at], {";", "=", ",", "[", ")"}); ++at) {
    if (tokens[at] == "*" && !follows_star) return false;
    if (tokens[at] == "{" || (tokens[at] == "(" && is_attribute(tokens[at - 1]))) {
      at = closing(tokens, at);
    }
  }
  return true;
}

// Items that have returned would run on into the next kernel while the others wait.
bool may_return_before_barrier(const Outline& program, const Declaration& function) {
  const auto waits = [&](const std::string& token) {
    if (program.function(token) == nullptr) return is_barrier(token);
    return std::ranges::any_of(program.reached_from(token), [](const Declaration* callee) {
      return std::ranges::any_of(callee->tokens, is_barrier);
    });
  };
  const auto first_return = std::ranges::find(function.tokens, "return");
  return std::any_of(first_return, function.tokens.end(), waits);
}

bool defines_pointer_type(const Declaration& declaration) {
  const Tokens& tokens = declaration.tokens;
  for (std::size_t at = 0; at < tokens.size() && declaration.kind == Kind::type; ++at) {
    if (tokens[at] == "*") return true;
    if (tokens[at] == "{" || tokens[at] == "[") at = closing(tokens, at);
  }
  return false;
}

// Compilers assume nothing about bytes and vectors.
bool is_cast_to_scalar_pointer(const Tokens& tokens, std::size_t star) {
  std::size_t next = star + 1;
  while (is_one_of(tokens[next], {"const", "volatile"}) ||
         tokens[next].find("restrict") != std::string::npos)
    ++next;
  if (tokens[next] != ")") return false;
  std::size_t type = star - 1;
  while (is_one_of(tokens[type], {"const", "volatile"}) || is_keyword(tokens[type], "global"))
    --type;
  const std::string& name = tokens[type];
  const std::string scalar = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const bool is_vector =
      scalar != name && is_one_of(scalar, {"char", "uchar", "short", "ushort", "int", "uint",
                                           "long", "ulong", "half", "float", "double"});
  return !is_vector && !is_one_of(name, {"char", "uchar", "void"});
}

}  // namespace

bool declares_variable_in(const Declaration& declaration, const char* space) {
  const Tokens& tokens = declaration.tokens;
  if (declaration.kind != Kind::function && declaration.kind != Kind::variable) return false;
  for (std::size_t at = declaration.is_callable() ? declaration.body_at : 0; at < tokens.size();
       ++at) {
    if (is_keyword(tokens[at], space) && qualifies_variable(tokens, at)) return true;
  }
  return false;
}

bool keeps_state(const Declaration& declaration) {
  const Tokens& tokens = declaration.tokens;
  if (declaration.kind == Kind::variable) {
    return !declares_variable_in(declaration, "constant") &&
           std::ranges::count(tokens, "sampler_t") == 0;
  }
  return declaration.kind == Kind::function &&
         std::count(tokens.begin() + declaration.body_at, tokens.end(), "static") != 0;
}

std::string obstacle_to_copying(const Declaration& declaration) {
  if (keeps_state(declaration)) {
    return declaration.is_callable() ? "it has a static variable"
                                     : "it uses a program-scope variable";
  }
  return std::ranges::count(declaration.tokens, "__COUNTER__") != 0
             ? "it uses __LINE__ or __COUNTER__"
             : "";
}

KernelCode::KernelCode(std::shared_ptr<const Outline> program, std::string name,
                       bool takes_constant)
    : obstacle(program->obstacle),
      takes_constant(takes_constant),
      program_(std::move(program)),
      name_(std::move(name)),
      reached_(program_->reached_from(name_)) {
  // Renaming such a function would hide the built-in ones of its name.
  if (program_->has_overloads) obstacle = "its program overloads functions";
  if (program_->function(name_) == nullptr) obstacle = "its definition was not found";
  for (const Declaration* declaration : reached_) read(*declaration);
  sees_groups = sees_groups || cooperates;
}

bool KernelCode::must_stay_kernel(const Declaration& function) {
  return declares_variable_in(function, "local") || declares_variable_in(function, "constant");
}

void KernelCode::read(const Declaration& declaration) {
  const Tokens& tokens = declaration.tokens;
  if (std::string found = obstacle_to_copying(declaration); !found.empty())
    obstacle = std::move(found);
  if (takes_constant && declares_variable_in(declaration, "constant"))
    obstacle = "it has both constant arguments and constant data";
  has_local_variables = has_local_variables || declares_variable_in(declaration, "local");
  if (declaration.kind == Kind::function && may_return_before_barrier(*program_, declaration)) {
    obstacle = "it may return before a barrier";
  }
  if (declaration.is_callable() && is_built_in_function(tokens[declaration.name_at]) &&
      tokens[declaration.name_at] != name_) {
    // Drivers let it overload the built-in one, whose calls renaming would then capture.
    obstacle = "its helper " + tokens[declaration.name_at] + " has the name of a built-in function";
  }
  if (defines_pointer_type(declaration))
    pointer_types_.insert(declaration.names.begin(), declaration.names.end());
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (declaration.is_name[at]) read_word(declaration, at);
    if (declaration.kind != Kind::function || at <= declaration.body_at) continue;
    casts_pointers =
        casts_pointers || (tokens[at] == "*" && is_cast_to_scalar_pointer(tokens, at)) ||
        (tokens[at + 1] == ")" && pointer_types_.contains(tokens[at])) || tokens[at] == "typedef";
  }
}

void KernelCode::read_word(const Declaration& declaration, std::size_t at) {
  const std::string& word = declaration.tokens[at];
  const std::string& next = declaration.tokens[at + 1];
  if (program_->declares(word)) return;
  if (is_keyword(word, "local") || is_barrier(word)) {
    cooperates = true;
  } else if (asks_about_groups(word)) {
    sees_groups = true;
  } else if (is_one_of(word, {"asm", "__asm", "__asm__"})) {
    obstacle = "it has inline assembly";
  } else if (word == "printf" || word == "clweave_item" ||
             (next == "(" && !asks_about_items(word) && may_know_its_item(word))) {
    obstacle = "it uses " + word;
  }
}

bool KernelCode::only_indexes(std::size_t parameter) const {
  const Declaration& kernel = definition();
  const Tokens& tokens = kernel.tokens;
  const auto [first, end] = kernel.parameters().at(parameter);
  const auto is_space = [](const std::string& token) {
    return is_keyword(token, "global") || is_keyword(token, "constant");
  };
  const std::string& name = tokens[end - 1];
  if (must_stay_kernel(kernel) || !is_word(name) ||
      std::none_of(&tokens[first], &tokens[end], is_space)) {
    return false;
  }
  for (std::size_t at = kernel.body_at; at < tokens.size(); ++at) {
    if (!kernel.is_name[at] || tokens[at] != name) continue;
    std::size_t before = at - 1;
    while (tokens[before] == "(") --before;
    const bool is_declared = is_word(tokens[at - 1]) && !is_one_of(tokens[at - 1], {"else", "do"});
    const bool is_and = is_word(tokens[before - 1]) || tokens[before - 1] == "]";
    if (tokens[at + 1] != "[" || is_declared || (tokens[before] == "&" && !is_and)) return false;
  }
  return true;
}

}  // namespace clweave::fuse
