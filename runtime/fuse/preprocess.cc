#include "runtime/fuse/preprocess.h"

#include <boost/algorithm/string/replace.hpp>

#include <cctype>
#include <mutex>
#include <utility>

#include "runtime/fuse/wave.h"

namespace clweave::fuse {
namespace {

namespace wave = boost::wave;
using Token = wave::cpplexer::lex_token<>;

// Wave is stricter than OpenCL compilers about how a file is saved.
std::string tidied(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  boost::replace_all(text, "\r\n", "\n");
  boost::replace_all(text, "\r", "\n");
  // A driver's prelude may shift its lines, so whatever counts on them must not be copied.
  boost::replace_all(text, "__LINE__", "__COUNTER__");
  return text + "\n";
}

std::string text_of(const Token& token) { return token.get_value().c_str(); }

// The names of these members are Wave's.
struct Hooks : wave::context_policies::default_preprocessing_hooks {
  Hooks(const DriverMacros& driver, const FindInclude& find_include, Preprocessed& result)
      : driver(driver), find_include(find_include), result(result) {}

  template <class Context>
  bool locate_include_file(Context& /*context*/, std::string& name, bool /*is_system*/,
                           const char* /*current*/, std::string& folder, std::string& path) {
    auto file = find_include(open_files.back(), name);
    if (!file) return false;
    name = folder = path = file->path;
    found = *std::move(file);
    return true;
  }
  template <class Context>
  void opened_include_file(const Context& /*context*/, const std::string& /*name*/,
                           const std::string& /*path*/, bool /*is_system*/) {
    open_files.push_back(found.path);
  }
  template <class Context>
  void returning_from_include_file(const Context& /*context*/) {
    open_files.pop_back();
  }

  template <class Context>
  bool found_directive(const Context& /*context*/, const Token& directive) {
    is_in_condition = directive == wave::T_PP_IF || directive == wave::T_PP_ELIF;
    return false;
  }
  template <class Context, class Sequence>
  bool evaluated_conditional_expression(const Context& context, const Token& /*directive*/,
                                        const Sequence& condition, bool /*value*/) {
    is_in_condition = false;
    std::set<std::string> seen{"defined"};
    ask_about(context, condition, seen);
    return false;
  }

  // Returns true to leave the name as it is, as an extension's must be in a pragma.
  template <class Context, class Sequence>
  bool expanding_object_like_macro(const Context& /*context*/, const Token& macro,
                                   const Sequence& /*body*/, const Token& /*call*/) {
    return !is_in_condition && drivers_own.contains(text_of(macro));
  }
  template <class Context>
  void undefined_macro(const Context& /*context*/, const Token& macro) {
    drivers_own.erase(text_of(macro));
  }
  template <class Context, class Sequence>
  bool found_warning_directive(const Context& /*context*/, const Sequence& /*message*/) {
    return true;
  }

  template <class Context, class Sequence>
  void ask_about(const Context& context, const Sequence& tokens, std::set<std::string>& seen) {
    for (const Token& token : tokens) {
      const std::string name = text_of(token);
      if (!is_word(name) || !seen.insert(name).second || drivers_own.contains(name)) continue;
      bool ignored = false;
      typename Context::position_type position;
      std::vector<Token> parameters;
      typename Context::token_sequence_type body;
      if (context.get_macro_definition(name, ignored, ignored, position, parameters, body)) {
        ask_about(context, body, seen);
      } else if (!driver.contains(name)) {
        result.questions.insert(name);
      }
    }
  }

  const DriverMacros& driver;
  const FindInclude& find_include;
  Preprocessed& result;
  std::set<std::string> drivers_own;
  std::vector<std::string> open_files{""};
  SourceFile found;
  bool is_in_condition = false;
};

struct FromMemory {
  template <class File>
  struct inner {  // NOLINT(readability-identifier-naming): Wave's name
    template <class Position>
    static void init_iterators(File& file, const Position& /*at*/,
                               wave::language_support language) {
      file.text = tidied(file.ctx.get_hooks().found.text);
      file.first = {file.text.begin(), file.text.end(), Position(file.filename), language};
      file.last = {};
    }

    std::string text;
  };
};

using Context =
    wave::context<std::string::iterator, wave::cpplexer::lex_iterator<Token>, FromMemory, Hooks>;

// Wave splits 0x1p-3f at its sign, and leaves _Pragma("...") as four tokens.
void add_token(Tokens& tokens, const std::string& text) {
  const std::string before = tokens.size() >= 2 ? tokens[tokens.size() - 2] : "";
  if ((before.starts_with("0x") || before.starts_with("0X")) &&
      std::tolower(before.back()) == 'p' && (tokens.back() == "-" || tokens.back() == "+")) {
    tokens.end()[-2] += tokens.back() + text;
    tokens.pop_back();
  } else if (tokens.size() >= 3 && tokens.end()[-3] == "_Pragma" && text == ")") {
    tokens.end()[-3] = "#pragma " + tokens.back().substr(1, tokens.back().size() - 2);
    tokens.resize(tokens.size() - 2);
  } else {
    tokens.push_back(text);
  }
}

void collect(Context& context, Tokens& tokens) {
  bool is_in_pragma = false;
  for (const Token& token : context) {
    const std::string text = text_of(token);
    if (token == wave::T_PP_PRAGMA) {
      tokens.emplace_back("#pragma");
      is_in_pragma = true;
    } else if (token == wave::T_NEWLINE || token == wave::T_CPPCOMMENT) {
      is_in_pragma = false;
    } else if (IS_CATEGORY(token, wave::WhiteSpaceTokenType) || text.empty()) {
      continue;
    } else if (is_in_pragma) {
      tokens.back() += ' ' + text;
    } else {
      add_token(tokens, text);
    }
  }
}

}  // namespace

Preprocessed preprocess(const std::string& text, const std::vector<std::string>& defines,
                        const DriverMacros& driver, const FindInclude& find_include) {
  static std::mutex mutex;  // Wave keeps its grammars and pools in static variables.
  const std::scoped_lock lock(mutex);
  Preprocessed result;
  std::string main = tidied(text);
  try {
    Context context(main.begin(), main.end(), "the source", Hooks(driver, find_include, result));
    context.set_language(static_cast<wave::language_support>(
        wave::support_c99 | wave::support_option_prefer_pp_numbers |
        wave::support_option_emit_pragma_directives | wave::support_option_convert_trigraphs |
        wave::support_option_no_character_validation));
    for (const std::string& define : defines) context.add_macro_definition(define);
    for (const auto& [name, value] : driver) {
      if (!value || context.is_defined_macro(name)) continue;
      context.add_macro_definition(name + '=' + *value);
      context.get_hooks().drivers_own.insert(name);
    }
    collect(context, result.tokens);
  } catch (const wave::cpp_exception& error) {
    result.error = error.description();
  } catch (const wave::cpplexer::cpplexer_exception& error) {
    result.error = error.description();
  }
  return result;
}

}  // namespace clweave::fuse
