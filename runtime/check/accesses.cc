#include "runtime/check/accesses.h"

#include <boost/algorithm/string/join.hpp>

#include <regex>
#include <utility>
#include <vector>

#include "runtime/check/origins.h"

namespace clweave::check {
namespace {

using fuse::closing;
using fuse::is_attribute;
using fuse::is_one_of;
using fuse::is_opening;
using fuse::is_word;
using std::to_string;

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
  /// The name that its value is computed from, if it is a pointer.
  [[nodiscard]] std::string source() const { return index.empty() ? origin : ""; }

  /// Of an access, the pointer.
  std::string text;
  /// The name that the pointer is computed from, or empty.
  std::string origin = {};
  /// Empty unless it is an access.
  std::string index = {};
  std::string members = {};
  /// If it is a name and nothing else.
  std::string name = {};
  /// It is an array or a vector of the function's own.
  bool is_variable = false;
};

std::string checked_pointer(Origins& origins, const Operand& pointer, const std::string& index,
                            std::size_t count, const std::string& how) {
  return "clweave_at((" + pointer.text + "), (" + index + "), " + to_string(count) + ", " + how +
         ", " + origins.row_of(pointer.origin) + ')';
}

// The built-in functions that take a pointer. Others are left as they are.
void check_built_in(Origins& origins, const std::string& function,
                    std::vector<Operand>& arguments) {
  static const std::regex kVectorAccess("v(load|store)(a?)(_half)?([0-9]*)(_rt.)?");
  const auto check = [&](Operand& pointer, unsigned how, const std::string& index = "0",
                         std::size_t count = 1) {
    pointer.text = checked_pointer(origins, pointer, index, count, to_string(how));
  };
  if (std::smatch parts;
      arguments.size() >= 2 && std::regex_match(function, parts, kVectorAccess)) {
    const std::size_t count = parts[4].length() == 0 ? 1 : std::stoul(parts[4]);
    const std::size_t stride = count == 3 && parts[2] == "a" ? 4 : count;
    const std::string offset = std::exchange(arguments.end()[-2].text, "0");
    check(arguments.back(), parts[1] == "load" ? kRead : kWrite,
          "(size_t)(" + offset + ") * " + to_string(stride), count);
    return;
  }
  if (is_one_of(function, {"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"})) {
    check(arguments.back(), kWrite);
  } else if (function.starts_with("write_image")) {
    arguments[1].text = "clweave_pixel(clweave_state, " + arguments[1].text + ", " +
                        origins.row_of(arguments[0].origin) + ')';
  } else if ((function.starts_with("atomic_") || function.starts_with("atom_")) &&
             !function.ends_with("fence")) {
    static const std::regex kStores(".*_(store|init|xchg|clear)(_explicit)?|atomic_exchange.*");
    const unsigned unless_load = std::regex_match(function, kStores) ? kWrite : kRead | kWrite;
    check(arguments[0], function.starts_with("atomic_load") ? kRead : unless_load);
  }
}

}  // namespace

// One pass over a declaration's tokens.
class AccessRewriter::Walk {
 public:
  Walk(const AccessRewriter& rewriter, const fuse::Tokens& tokens)
      : types(rewriter.types_), rewriter_(rewriter), tokens_(tokens) {}

  /// Returns where the last declared name stands.
  std::size_t declare(std::size_t first, std::size_t end, bool is_parameter) {
    at_ = name_at_ = first;
    declaration(end, is_parameter);
    return name_at_;
  }

  std::string block_at(std::size_t open) {
    at_ = open;
    return value_of(within());
  }

  std::map<std::string, bool> types;
  Origins origins;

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

  [[nodiscard]] bool may_be_pointer(const std::string& name) const {
    return may_be_pointer_.contains(name) && may_be_pointer_.at(name);
  }

  std::string text_of(const Operand& operand, unsigned how) {
    if (operand.index.empty()) return operand.text;
    if (how == 0) return "((" + operand.text + ")[" + operand.index + ']' + operand.members + ')';
    std::string bits = to_string(operand.members.empty() ? how : how | kMember);
    if (how == kRead) {
      bits = "clweave_unless_array((*(" + operand.text + "))" + operand.members + ", " + bits + ')';
    }
    return "((*" + checked_pointer(origins, operand, operand.index, 1, bits) + ')' +
           operand.members + ')';
  }
  std::string value_of(const Operand& operand) { return text_of(operand, kRead); }
  Operand evaluated(const Operand& operand, unsigned how = kRead) {
    return {text_of(operand, how), operand.source()};
  }
  Operand element_of(const Operand& pointer, const std::string& index) {
    Operand access = evaluated(pointer);
    access.index = index;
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
      // A pointer plus or less a number still points into its argument.
      if (start == first) whole.origin = operand.source();
      if ((at_ < end && !is_one_of(next(), {"+", "-", "*", "/", "%"})) ||
          (start != first && may_be_pointer(operand.source()))) {
        whole.origin.clear();
      }
      whole.text += text_of(operand, at_ < end ? how_before(next()) : kRead) + ' ';
      if (at_ == end) break;
      const bool assigns_name = next() == "=" && !operand.name.empty();
      whole.text += assigns_name ? assignment_to(operand.name, end) : take();
    }
    return whole;
  }

  std::string assignment_to(const std::string& name, std::size_t end) {
    const std::string equals = take();
    const Operand value = evaluated(sequence(find_any({",", ";"}, end)));
    origins.add_assignment(name, value.origin);
    return equals + value.text;
  }

  std::string head_of_statement() {
    const std::string keyword = take();
    const bool is_for = keyword.starts_with("for");
    if (!rewriter_.guards_loops_ || !(is_for || keyword.starts_with("while"))) {
      return keyword + '(' + value_of(within()) + ") ";
    }
    const std::size_t end = closing(tokens_, at_++);
    const auto clause = [&] {
      std::string text = value_of(sequence(find_any({";"}, end)));
      ++at_;
      return text;
    };
    std::string text = keyword + '(' + (is_for ? clause() + ';' : "");
    const std::string condition = clause();
    text += condition.empty() ? "CLWEAVE_MAY_LOOP" : "CLWEAVE_MAY_LOOP && (" + condition + ')';
    return text + (is_for ? ';' + clause() : "") + ") ";
  }

  bool append_non_operand(std::string& text, std::size_t end) {
    const std::string& token = next();
    if (starts_type(token)) {
      text += declaration(end, false);
    } else if (token == "{") {
      auto outer_types = types;
      text += "{\n" + value_of(within()) + "}\n";
      types = std::move(outer_types);
    } else if (is_one_of(token, {"if", "for", "while", "switch"})) {
      text += head_of_statement();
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
    bool is_pointer = false;
    while (at_ < end && (is_attribute(next()) || starts_type(next()) || !has_type)) {
      const std::string& word = next();
      if (has_type && types.contains(word)) break;  // A variable with the name of a type.
      is_typedef |= word == "typedef";
      is_pointer |= types.contains(word) ? types[word]
                                         : !is_tag_word(word) && !is_attribute(word) &&
                                               !is_qualifier(word) && !is_built_in_type(word);
      has_type |= !is_attribute(word) && !is_qualifier(word);
      text += is_attribute(word) || is_typeof(word) ? take_two() : take();
      if (!is_tag_word(word)) continue;
      while (is_attribute(next())) text += take_two();
      if (is_word(next())) text += take();
      if (next() == "{") text += take();
    }
    while (at_ < end && next() != ";") {
      const std::size_t stop = find_any({"=", ",", ";"}, end);
      note_declarator(stop, is_typedef, is_pointer, is_parameter);
      while (at_ < stop) text += take();
      if (at_ < end && next() == "=") text += assignment_to(tokens_[name_at_], end);
      if (at_ < end && next() == ",") text += take();
    }
    return text;
  }

  void note_declarator(std::size_t end, bool is_typedef, bool is_pointer, bool is_parameter) {
    std::size_t at = at_;
    for (; at < end && (!is_word(tokens_[at]) || is_qualifier(tokens_[at])); ++at) {
      is_pointer |= tokens_[at] == "*";
    }
    if (at == end) return;
    name_at_ = at;
    const std::string& name = tokens_[at];
    // An array is a pointer as a parameter, also behind a typedef.
    is_pointer |= (is_parameter || is_typedef) && tokens_[at + 1] == "[";
    is_typedef ? void(types[name] = is_pointer) : void(types.erase(name));
    // Scopes are not followed, so a name that was ever a pointer stays one.
    may_be_pointer_[name] |= is_pointer;
    if (!is_parameter && tokens_[at + 1] == "[") origins.add_assignment(name, "");
  }

  Operand unary() {
    const std::string& token = next();
    if (is_one_of(token, {"sizeof", "vec_step", "__alignof__", "_Alignof"})) {
      if (next(1) == "(" && starts_type(next(2))) return {take_two()};
      const std::string word = take();
      return {word + value_of(unary())};
    }
    if (token == "(" && starts_type(next(1))) {
      const std::string cast = take();
      if (next() == "{") return postfix({cast + '{' + value_of(within()) + '}'});
      const Operand operand = evaluated(unary());
      return {cast + operand.text, operand.origin};
    }
    if (!is_one_of(token, {"*", "&", "++", "--", "+", "-", "!", "~"})) return postfix(primary());
    const std::string prefix = take();
    const Operand operand = unary();
    if (token == "*") return element_of(operand, "0");
    if (token == "&") {
      if (!operand.name.empty()) origins.add_assignment(operand.name, "");
      return {prefix + text_of(operand, 0), operand.index.empty() ? "" : operand.origin};
    }
    const bool updates = token.size() == 2;
    const Operand result = evaluated(operand, updates ? kRead | kWrite : kRead);
    return {prefix + result.text, updates ? result.origin : ""};
  }

  Operand primary() {
    if (next() == "(") {
      Operand inside = within();
      if (inside.index.empty()) inside.text = '(' + inside.text + ')';
      return inside;
    }
    const std::string& word = tokens_[at_++];
    if (next() == "(") return call(word);
    const auto declared = may_be_pointer_.find(word);
    return {.text = word,
            .origin = is_word(word) ? word : "",
            .name = word,
            .is_variable = declared != may_be_pointer_.end() && !declared->second};
  }

  Operand call(const std::string& function) {
    const bool is_own = rewriter_.program_.function(function) != nullptr;
    const std::size_t end = closing(tokens_, at_++);
    std::vector<Operand> arguments;
    for (; at_ < end; ++at_) arguments.push_back(evaluated(sequence(find_any({","}, end))));
    at_ = end + 1;
    if (!is_own && !arguments.empty()) check_built_in(origins, function, arguments);
    const bool is_restated = !is_own && function == "get_global_size";
    std::vector<std::string> texts(is_own || is_restated ? 1 : 0, "clweave_state");
    for (const Operand& argument : arguments) {
      if (is_own) texts.push_back(origins.row_of(argument.origin));
    }
    for (Operand& argument : arguments) texts.push_back(std::move(argument.text));
    return {(is_restated ? "clweave_" + function : function) + '(' + boost::join(texts, ", ") +
            ')'};
  }

  Operand postfix(Operand operand) {
    for (; true; operand.name.clear()) {
      if (next() == "[" && operand.is_variable) {
        operand.text += '[' + value_of(within()) + ']';
        operand.origin.clear();
      } else if (next() == "[") {
        operand = element_of(operand, value_of(within()));
      } else if (next() == "." || next() == "->") {
        if (next() == "->") operand = element_of(operand, "0");
        (operand.index.empty() ? operand.text : operand.members) += '.' + next(1);
        if (operand.index.empty()) operand = {operand.text};
        at_ += 2;
      } else if (next() == "++" || next() == "--") {
        operand = evaluated(operand, kRead | kWrite);
        operand.text += take();
      } else {
        return operand;
      }
    }
  }

  const AccessRewriter& rewriter_;
  const fuse::Tokens& tokens_;
  std::map<std::string, bool> may_be_pointer_;
  std::size_t at_ = 0;
  std::size_t name_at_ = 0;  // Of the latest declarator.
};

std::string spelled(const fuse::Tokens& tokens, std::size_t first, std::size_t end) {
  std::string text;
  for (std::size_t at = first; at < end; ++at) {
    const bool is_pragma = tokens[at].starts_with('#');
    text.append(is_pragma ? "\n" : "").append(tokens[at]) +=
        is_pragma || tokens[at] == ";" ? '\n' : ' ';
  }
  return text;
}

std::string unseen_access_in(const fuse::Outline& program, const fuse::Declaration& declaration) {
  static const std::regex kFunctions(
      "async_work_group_.*|enqueue_kernel|__(builtin_(mem|nontemporal)|sync_|atomic_|c11_|"
      "opencl_atomic).*|.*_block_(read|write).*");
  for (std::size_t at = 0; at + 1 < declaration.tokens.size(); ++at) {
    const std::string& word = declaration.tokens[at];
    const bool is_built_in =
        declaration.is_name[at] && declaration.tokens[at + 1] == "(" && !program.declares(word);
    if (is_one_of(word, {"asm", "__asm", "__asm__"}) ||
        (is_built_in && std::regex_match(word, kFunctions)))
      return word;
  }
  return {};
}

void AccessRewriter::read_types(const fuse::Declaration& declaration) {
  if (std::ranges::count(declaration.tokens, "typedef") == 0) return;
  Walk walk(*this, declaration.tokens);
  walk.declare(0, declaration.tokens.size(), false);
  types_ = std::move(walk.types);
}

RewrittenBody AccessRewriter::body_of(const fuse::Declaration& function) const {
  Walk walk(*this, function.tokens);
  RewrittenBody body;
  for (const auto& [first, end] : function.parameters()) {
    const std::size_t name_at = walk.declare(first, end, true);
    walk.origins.add_parameter(function.tokens[name_at], body.names_at.size());
    body.names_at.push_back(name_at);
  }
  const std::string statements = walk.block_at(function.body_at);
  body.text = walk.origins.definitions() + statements;
  return body;
}

}  // namespace clweave::check
