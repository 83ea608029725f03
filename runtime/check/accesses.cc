#include "runtime/check/accesses.h"

#include <boost/algorithm/string/join.hpp>

#include <regex>
#include <utility>
#include <vector>

namespace clweave::check {
namespace {

using fuse::closing;
using fuse::is_attribute;
using fuse::is_one_of;
using fuse::is_opening;
using fuse::is_word;
using std::to_string;

constexpr int kUnknownArgument = -1;

bool is_qualifier(const std::string& word) {
  static const std::regex kWords(
      "(__)?(const|volatile|restrict|global|local|constant|private|generic|read_only|write_only|"
      "read_write)(__)?|static|extern|register|auto|typedef");
  return is_word(word) && std::regex_match(word, kWords);
}

bool is_built_in_type(const std::string& word) {
  static const std::regex kWords(
      "(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|void|bool|_Bool|(un)?signed|"
      "(size|ptrdiff|u?intptr|event|sampler|image[123]d[a-z_]*)_t|cl_mem_fence_flags|"
      "memory_(order|scope)|atomic_(u?(int|long)|float|double|flag|(size|ptrdiff|u?intptr)_t)");
  return is_word(word) && std::regex_match(word, kWords);
}

bool is_tag_word(const std::string& word) { return is_one_of(word, {"struct", "union", "enum"}); }
bool is_typeof(const std::string& word) {
  return is_one_of(word, {"typeof", "__typeof", "__typeof__"});
}

unsigned how_before(const std::string& next) {
  if (next == "=") return kWrite;
  const bool updates = next.ends_with('=') && !is_one_of(next, {"==", "!=", "<=", ">="});
  return updates ? kRead | kWrite : kRead;
}

// An expression. An access is kept in parts until it is known what is done with it.
struct Operand {
  /// The argument that its value points into.
  [[nodiscard]] int target() const { return index.empty() ? argument : kUnknownArgument; }

  /// Of an access, the pointer.
  std::string text;
  /// The argument that it points into, or that the access is to.
  int argument = kUnknownArgument;
  /// Empty unless it is an access.
  std::string index = {};
  std::string members = {};
  /// If it is a name and nothing else.
  std::string name = {};
  /// It is an array or a vector of the function's own.
  bool is_variable = false;
};

std::string checked_pointer(const Operand& pointer, const std::string& index, std::size_t count,
                            const std::string& how) {
  return "clweave_at((" + pointer.text + "), (" + index + "), " + to_string(count) + ", " + how +
         ", " + to_string(pointer.argument) + ')';
}

// The built-in functions that take a pointer. Others are left as they are.
void check_built_in(const std::string& function, std::vector<Operand>& arguments) {
  static const std::regex kVectorAccess("v(load|store)(a?)(_half)?([0-9]*)(_rt.)?");
  const auto check = [](Operand& pointer, unsigned how, const std::string& index = "0",
                        std::size_t count = 1) {
    pointer.text = checked_pointer(pointer, index, count, to_string(how));
  };
  if (std::smatch parts;
      arguments.size() >= 2 && std::regex_match(function, parts, kVectorAccess)) {
    const std::size_t count = parts[4].length() == 0 ? 1 : std::stoul(parts[4]);
    const std::size_t stride = count == 3 && parts[2] == "a" ? 4 : count;
    const std::string offset = std::exchange(arguments.end()[-2].text, "0");
    check(arguments.back(), parts[1] == "load" ? kRead : kWrite,
          "(size_t)(" + offset + ") * " + to_string(stride), count);
  } else if (is_one_of(function, {"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"})) {
    check(arguments.back(), kWrite);
  } else if (function.starts_with("write_image")) {
    if (arguments[0].argument == kUnknownArgument) return;
    arguments[1].text = "clweave_pixel(clweave_state, " + arguments[1].text + ", " +
                        to_string(arguments[0].argument) + ')';
  } else if ((function.starts_with("atomic_") || function.starts_with("atom_")) &&
             !function.ends_with("fence")) {
    static const std::regex kStores(".*_(store|init|xchg|clear)(_explicit)?|atomic_exchange.*");
    const unsigned unless_load = std::regex_match(function, kStores) ? kWrite : kRead | kWrite;
    check(arguments[0], function.starts_with("atomic_load") ? kRead : unless_load);
  }
}

// One pass over a declaration's tokens.
class Walk {
 public:
  Walk(const fuse::Outline& program, const fuse::Tokens& tokens, std::set<std::string> types,
       std::map<std::string, int> arguments)
      : types(std::move(types)),
        program_(program),
        tokens_(tokens),
        arguments_(std::move(arguments)) {}

  void declare(std::size_t first, std::size_t end, bool is_parameter) {
    at_ = first;
    declaration(end, is_parameter);
  }

  std::string block_at(std::size_t open) {
    at_ = open;
    return value_of(within());
  }

  std::set<std::string> types;
  /// Assigned to, declared again, or given to something that could do either.
  std::set<std::string> unsteady;

 private:
  [[nodiscard]] const std::string& next(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  /// A token, or a bracket with all that it holds.
  std::string take() {
    const std::size_t first = at_;
    at_ = (is_opening(next()) ? closing(tokens_, at_) : at_) + 1;
    return spelled(tokens_, first, at_);
  }
  std::string take_two() {
    const std::string first = take();
    return first + take();
  }
  [[nodiscard]] std::size_t find_any(std::initializer_list<std::string_view> stops,
                                     std::size_t end) const {
    std::size_t at = at_;
    for (; at < end && !is_one_of(tokens_[at], stops); ++at) {
      if (is_opening(tokens_[at])) at = closing(tokens_, at);
    }
    return at;
  }
  [[nodiscard]] bool starts_type(const std::string& word) const {
    return types.contains(word) || is_tag_word(word) || is_typeof(word) || is_qualifier(word) ||
           is_built_in_type(word);
  }

  std::string text_of(const Operand& operand, unsigned how) {
    if (how == 0 || how == kWrite) unsteady.insert(operand.name);
    if (operand.index.empty()) return operand.text;
    if (how == 0) return "((" + operand.text + ")[" + operand.index + ']' + operand.members + ')';
    std::string bits = to_string(operand.members.empty() ? how : how | kMember);
    if (how == kRead) {
      bits = "clweave_unless_array((*(" + operand.text + "))" + operand.members + ", " + bits + ')';
    }
    return "((*" + checked_pointer(operand, operand.index, 1, bits) + ')' + operand.members + ')';
  }
  std::string value_of(const Operand& operand) { return text_of(operand, kRead); }
  Operand evaluated(const Operand& operand, unsigned how = kRead) {
    return {text_of(operand, how), operand.target()};
  }
  Operand element_of(const Operand& pointer, std::string index) {
    Operand access = evaluated(pointer);
    access.index = std::move(index);
    return access;
  }

  Operand within() {
    const std::size_t end = closing(tokens_, at_++);
    Operand inside = sequence(end);
    at_ = end + 1;
    return inside;
  }

  // Statements, initializers and expressions alike: operands, with whatever stands between them.
  Operand sequence(std::size_t end) {
    const std::size_t first = at_;
    Operand whole;
    while (at_ < end) {
      const std::size_t start = at_;
      if (append_non_operand(whole.text, end)) continue;
      Operand operand = unary();
      if (start == first && at_ == end) return operand;
      // A pointer plus a number still points into its argument.
      const bool is_sum = start == first ? next() == "+" : operand.target() == kUnknownArgument;
      if (start == first) whole.argument = operand.target();
      if (!is_sum || (at_ < end && !is_one_of(next(), {"+", "-", "*", "/", "%"}))) {
        whole.argument = kUnknownArgument;
      }
      whole.text += text_of(operand, at_ < end ? how_before(next()) : kRead) + ' ';
      if (at_ < end) whole.text += take();
    }
    return whole;
  }

  bool append_non_operand(std::string& text, std::size_t end) {
    const std::string& token = next();
    if (starts_type(token)) {
      text += declaration(end, false);
    } else if (token == "{") {
      text += "{\n" + value_of(within()) + "}\n";
    } else if (is_one_of(token, {"if", "for", "while", "switch"})) {
      text += take();
      text += '(' + value_of(within()) + ") ";
    } else if (is_attribute(token) || token == "." || token == "goto") {
      text += take_two();
    } else if (token.starts_with('#') || is_one_of(token, {";", ",", ":", "=", "[", "else", "do",
                                                           "return", "case", "default"})) {
      text += take();
    } else {
      return false;
    }
    return true;
  }

  std::string declaration(std::size_t end, bool is_parameter) {
    std::string text;
    bool is_typedef = false;
    bool has_type = false;
    bool may_be_pointer = false;
    while (at_ < end && (is_attribute(next()) || starts_type(next()) || !has_type)) {
      const std::string& word = next();
      if (has_type && types.contains(word)) break;  // A variable with the name of a type.
      is_typedef |= word == "typedef";
      may_be_pointer |= !is_attribute(word) && !is_qualifier(word) && !is_built_in_type(word);
      has_type |= !is_attribute(word) && !is_qualifier(word);
      text += is_attribute(word) || is_typeof(word) ? take_two() : take();
      if (!is_tag_word(word)) continue;
      while (is_attribute(next())) text += take_two();
      if (is_word(next())) text += take();
      if (next() == "{") text += take();
    }
    while (at_ < end && next() != ";") {
      const std::size_t stop = find_any({"=", ",", ";"}, end);
      note_declarator(stop, is_typedef, may_be_pointer, is_parameter);
      while (at_ < stop) text += take();
      if (at_ < end && next() == "=") {
        text += take();
        text += value_of(sequence(find_any({",", ";"}, end)));
      }
      if (at_ < end && next() == ",") text += take();
    }
    return text;
  }

  void note_declarator(std::size_t end, bool is_typedef, bool may_be_pointer, bool is_parameter) {
    std::size_t at = at_;
    for (; at < end && (!is_word(tokens_[at]) || is_qualifier(tokens_[at])); ++at) {
      may_be_pointer |= tokens_[at] == "*";
    }
    if (at == end) return;
    const std::string& name = tokens_[at];
    is_typedef ? void(types.insert(name)) : void(types.erase(name));
    if (!is_parameter) unsteady.insert(name);
    // Scopes are not followed, so a name that was ever a pointer stays one.
    may_be_pointer |= is_parameter && tokens_[at + 1] == "[";
    may_be_pointer_[name] |= may_be_pointer;
  }

  Operand unary() {
    const std::string& token = next();
    if (is_one_of(token, {"sizeof", "vec_step", "__alignof__", "_Alignof"})) {
      if (next(1) == "(") return {take_two()};
      const std::string word = take();
      return {word + value_of(unary())};
    }
    if (token == "(" && starts_type(next(1))) {
      const std::string cast = take();
      if (next() == "{") return postfix({cast + '{' + value_of(within()) + '}'});
      const Operand operand = evaluated(unary());
      return {cast + operand.text, operand.argument};
    }
    if (!is_one_of(token, {"*", "&", "++", "--", "+", "-", "!", "~"})) return postfix(primary());
    const std::string prefix = take();
    const Operand operand = unary();
    if (token == "*") return element_of(operand, "0");
    if (token == "&") {
      return {prefix + text_of(operand, 0),
              operand.index.empty() ? kUnknownArgument : operand.argument};
    }
    const bool updates = token.size() == 2;
    const Operand result = evaluated(operand, updates ? kRead | kWrite : kRead);
    return {prefix + result.text, updates ? result.argument : kUnknownArgument};
  }

  Operand primary() {
    if (next() == "(") {
      Operand inside = within();
      if (inside.index.empty()) inside.text = '(' + inside.text + ')';
      return inside;
    }
    const std::string& word = tokens_[at_++];
    if (next() == "(") return call(word);
    const auto argument = arguments_.find(word);
    const auto declared = may_be_pointer_.find(word);
    return {.text = word,
            .argument = argument == arguments_.end() ? kUnknownArgument : argument->second,
            .name = word,
            .is_variable = declared != may_be_pointer_.end() && !declared->second};
  }

  Operand call(const std::string& function) {
    const bool is_own = program_.function(function) != nullptr;
    const std::size_t end = closing(tokens_, at_++);
    std::vector<Operand> arguments;
    for (; at_ < end; ++at_) arguments.push_back(evaluated(sequence(find_any({","}, end))));
    at_ = end + 1;
    if (!is_own && !arguments.empty()) check_built_in(function, arguments);
    const bool is_restated = !is_own && function == "get_global_size";
    std::vector<std::string> texts(is_own || is_restated ? 1 : 0, "clweave_state");
    for (Operand& argument : arguments) texts.push_back(std::move(argument.text));
    return {(is_restated ? "clweave_" + function : function) + '(' + boost::join(texts, ", ") +
            ')'};
  }

  Operand postfix(Operand operand) {
    for (; true; operand.name.clear()) {
      if (next() == "[" && operand.is_variable) {
        operand.text += '[' + value_of(within()) + ']';
      } else if (next() == "[") {
        operand = element_of(operand, value_of(within()));
      } else if (next() == "." || next() == "->") {
        if (next() == "->") operand = element_of(operand, "0");
        (operand.index.empty() ? operand.text : operand.members) += '.' + next(1);
        at_ += 2;
      } else if (next() == "++" || next() == "--") {
        operand = evaluated(operand, kRead | kWrite);
        operand.text += take();
      } else {
        return operand;
      }
    }
  }

  const fuse::Outline& program_;
  const fuse::Tokens& tokens_;
  std::map<std::string, int> arguments_;
  std::map<std::string, bool> may_be_pointer_;
  std::size_t at_ = 0;
};

}  // namespace

std::string spelled(const fuse::Tokens& tokens, std::size_t first, std::size_t end) {
  std::string text;
  for (std::size_t at = first; at < end; ++at) {
    const bool is_pragma = tokens[at].starts_with('#');
    text.append(is_pragma ? "\n" : "").append(tokens[at]) +=
        is_pragma || tokens[at] == ";" ? '\n' : ' ';
  }
  return text;
}

std::string unseen_access_in(const fuse::Declaration& declaration) {
  static const std::regex kWords(
      "(__)?asm(__)?|async_work_group_.*|enqueue_kernel|__(builtin_(mem|nontemporal)|sync_|atomic_|"
      "c11_|opencl_atomic).*|.*_block_(read|write).*");
  for (std::size_t at = 0; at + 1 < declaration.tokens.size(); ++at) {
    const std::string& word = declaration.tokens[at];
    if (declaration.is_name[at] && std::regex_match(word, kWords)) return word;
  }
  return {};
}

bool stays_in_sight(const fuse::Outline& program, const fuse::Declaration& function,
                    const std::string& image) {
  const fuse::Tokens& tokens = function.tokens;
  for (std::size_t at = function.body_at; at < tokens.size(); ++at) {
    if (tokens[at] != image || !function.is_name[at]) continue;
    const std::string& callee = tokens[at - 2];
    if (tokens[at - 1] != "(" || callee.find("_image") == std::string::npos ||
        program.declares(callee)) {
      return false;
    }
  }
  return true;
}

void AccessRewriter::read_types(const fuse::Declaration& declaration) {
  if (std::ranges::count(declaration.tokens, "typedef") == 0) return;
  Walk walk(program_, declaration.tokens, std::move(types_), {});
  walk.declare(0, declaration.tokens.size(), false);
  types_ = std::move(walk.types);
}

std::string AccessRewriter::body_of(const fuse::Declaration& function,
                                    std::map<std::string, int>& arguments) {
  // A second pass is needed only if the first has trusted a name too soon.
  while (true) {
    Walk walk(program_, function.tokens, types_, arguments);
    for (const auto& [first, end] : function.parameters()) walk.declare(first, end, true);
    std::string body = walk.block_at(function.body_at);
    const auto is_unsteady = [&](const auto& entry) { return walk.unsteady.contains(entry.first); };
    if (std::erase_if(arguments, is_unsteady) == 0) return body;
  }
}

}  // namespace clweave::check
