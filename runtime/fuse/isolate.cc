#include "runtime/fuse/isolate.h"

#include <algorithm>
#include <sstream>

namespace clweave::fuse {
namespace {

bool is_for_kernels_only(const std::string& attribute) {
  return is_one_of(attribute, {"reqd_work_group_size", "work_group_size_hint", "vec_type_hint"});
}

// Rewrites one declaration, token by token.
class Copy {
 public:
  Copy(const KernelCode& kernel, const Isolation& isolation, const Declaration& declaration)
      : kernel_(kernel),
        isolation_(isolation),
        declaration_(declaration),
        in_(declaration.tokens),
        out_(in_) {
    for (std::size_t at = 0; at + 1 < in_.size(); ++at) {
      if (declaration.is_name[at]) rewrite_word(at);
    }
    if (declaration.is_callable()) rewrite_head();
    if (&declaration != &kernel.definition()) return;
    for (const auto& [index, rewrite] : isolation.private_parameters) make_private(index, rewrite);
  }

  void append_to(std::string& text) const {
    for (const std::string& token : out_) {
      if (token.empty()) continue;
      if (token.starts_with('#')) text += '\n';
      text += token;
      text += token.starts_with('#') || is_one_of(token, {";", "{", "}"}) ? '\n' : ' ';
    }
  }

 private:
  void rewrite_word(std::size_t at) {
    const std::string& word = in_[at];
    const Outline& program = kernel_.program();
    const bool is_own = program.declares(word);
    const bool is_restated = isolation_.restates_ids && in_[at + 1] == "(" &&
                             (is_own ? program.function(word) != nullptr
                                     : asks_about_items(word) || asks_about_groups(word));
    if (is_restated) pass_item(at);
    if (is_own || is_restated) {
      out_[at] = (is_own ? isolation_.prefix : std::string(kReservedPrefix)) + word;
    } else if (is_keyword(word, "restrict") || word == "__restrict__") {
      out_[at].clear();
    } else if (is_keyword(word, "constant") && kernel_.takes_constant) {
      out_[at] = "const __global";
    } else if (is_one_of(word, {"struct", "union"}) && opens_body(at + 1)) {
      // Each copy has types of its own, which a compiler would take never to share memory.
      out_[at] += " __attribute__((may_alias))";
    }
  }

  [[nodiscard]] bool opens_body(std::size_t at) const {
    while (is_attribute(in_[at])) at = closing(in_, at + 1) + 1;
    return in_[at] == "{" || (is_word(in_[at]) && in_[at + 1] == "{");
  }

  void pass_item(std::size_t function) {
    const bool is_declared = declaration_.is_callable() && function == declaration_.name_at;
    const bool says_void = in_[function + 2] == "void" && in_[function + 3] == ")";
    if (says_void) out_[function + 2].clear();
    out_[function + 1] = is_declared ? "(const clweave_item_t clweave_item" : "(clweave_item";
    if (!says_void && in_[function + 2] != ")") out_[function + 1] += ',';
  }

  void rewrite_head() {
    const Declaration* definition = kernel_.program().function(in_[declaration_.name_at]);
    if (definition == nullptr) return;
    const bool stays_kernel = KernelCode::must_stay_kernel(*definition);
    const std::size_t end =
        declaration_.kind == Declaration::Kind::function ? declaration_.body_at : in_.size();
    for (std::size_t at = 0; at < end; ++at) {
      if (is_for_kernels_only(in_[at]) && !declaration_.is_name[at]) {
        std::fill(&out_[at], &out_[closing(in_, at + 1) + 1], "");
      }
      if (at < declaration_.name_at && !stays_kernel &&
          (is_keyword(in_[at], "kernel") || is_one_of(in_[at], {"static", "extern"}))) {
        out_[at].clear();
      }
    }
    // Ids that stay in registers cost nothing, and only an inlined call can forward a store.
    out_[0].insert(0, stays_kernel ? "" : "static __attribute__((always_inline)) ");
  }

  void make_private(std::size_t parameter, const IndexRewrite& rewrite) {
    const auto [first, end] = declaration_.parameters()[parameter];
    for (std::size_t at = first; at < end; ++at) {
      if (is_keyword(in_[at], "global") || is_keyword(in_[at], "constant")) out_[at] = "__private";
    }
    for (std::size_t at = declaration_.body_at; at < in_.size(); ++at) {
      if (!declaration_.is_name[at] || in_[at] != in_[end - 1]) continue;
      out_[at + 1] += rewrite.before;
      out_[closing(in_, at + 1)].insert(0, rewrite.after);
    }
  }

  const KernelCode& kernel_;
  const Isolation& isolation_;
  const Declaration& declaration_;
  const Tokens& in_;
  Tokens out_;
};

}  // namespace

std::string isolate(const KernelCode& kernel, const Isolation& isolation) {
  std::string text = kernel.program().extensions;
  for (const Declaration* declaration : kernel.declarations()) {
    const bool announces_kernel = declaration->kind == Declaration::Kind::prototype &&
                                  declaration->tokens[declaration->name_at] == kernel.name();
    if (!announces_kernel) Copy(kernel, isolation, *declaration).append_to(text);
  }
  return text;
}

std::string isolated_type(const KernelCode& kernel, const std::string& prefix,
                          const std::string& type_name) {
  std::istringstream words(type_name.substr(0, type_name.find('*')));
  std::string type;
  for (std::string word; words >> word;) {
    if (!type.empty()) type += ' ';
    type += kernel.program().declares(word) ? prefix + word : word;
  }
  return type;
}

}  // namespace clweave::fuse
