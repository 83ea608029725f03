#include "runtime/check/checked_kernel.h"

#include <clweave/error.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "runtime/check/accesses.h"
#include "runtime/check/device_code.h"
#include "runtime/fuse/kernel_code.h"
#include "runtime/opencl/program_text.h"

namespace clweave::check {
namespace {

using opencl::Parameter;

template <class Holds>
bool has_token(const fuse::Outline& program, const std::string& kernel, Holds holds) {
  return std::ranges::any_of(program.reached_from(kernel),
                             [&](const fuse::Declaration* declaration) {
                               return std::ranges::any_of(declaration->tokens, holds);
                             });
}

// It loses `kernel`, as no kernel may take a private pointer.
std::string head_of_helper(const fuse::Declaration& function) {
  fuse::Tokens tokens = function.tokens;
  const auto name = tokens.begin() + function.name_at;
  std::replace_if(
      tokens.begin(), name,
      [](const std::string& word) { return fuse::is_keyword(word, "kernel"); }, "");
  const std::size_t count = function.parameters().size();
  if (count == 0 && name[2] == "void") name[2].clear();
  name[1] = "(CLWEAVE_STATE";
  for (std::size_t index = 0; index < count; ++index)
    name[1] += ", int clweave_row_" + std::to_string(index);
  if (count != 0) name[1] += ',';
  return spelled(
      tokens, 0,
      function.kind == fuse::Declaration::Kind::function ? function.body_at : tokens.size());
}

// An item that left a loop early would keep the others waiting there.
bool waits_for_others(const std::string& token) {
  return token.ends_with("barrier") || token.starts_with("work_group_") ||
         token.find("sub_group") != std::string::npos;
}

// Whether it has constants or strings, at which a `constant` pointer might point.
bool has_constant_data(const fuse::Outline& program, const std::string& kernel) {
  return has_token(program, kernel,
                   [](const std::string& token) { return token.starts_with('"'); }) ||
         std::ranges::any_of(program.reached_from(kernel),
                             [](const fuse::Declaration* declaration) {
                               return fuse::declares_variable_in(*declaration, "constant");
                             });
}

class KernelWriter {
 public:
  KernelWriter(const fuse::Outline& program, const std::string& name,
               const opencl::Signature& signature, bool may_be_padded)
      : program_(program),
        name_(name),
        signature_(signature),
        may_be_padded_(may_be_padded),
        rewriter_(program, !has_token(program, name, waits_for_others)) {
    text = program.settings + program.extensions +
           checks_text(std::ranges::count_if(signature.parameters, has_row),
                       has_constant_data(program, name));
    for (const fuse::Declaration* declaration : program.reached_from(name)) add(*declaration);
  }

  std::string text;

 private:
  void add(const fuse::Declaration& declaration) {
    const fuse::Tokens& tokens = declaration.tokens;
    const bool is_defined = declaration.kind == fuse::Declaration::Kind::function;
    if (!declaration.is_callable() || program_.function(tokens[declaration.name_at]) == nullptr) {
      rewriter_.read_types(declaration);
      text += spelled(tokens, 0, tokens.size());
    } else if (tokens[declaration.name_at] != name_) {
      text += head_of_helper(declaration);
      if (is_defined) text += "{\n" + rewriter_.body_of(declaration).text + "}\n";
    } else if (is_defined) {
      add_kernel(declaration);
    }
  }

  // Each pointer gets another name in the head, and its own back once it has been moved.
  void add_kernel(const fuse::Declaration& kernel) {
    const RewrittenBody body = rewriter_.body_of(kernel);
    fuse::Tokens head = kernel.tokens;
    std::ostringstream prologue;
    prologue << "{\nCLWEAVE_BEGIN\n" << (may_be_padded_ ? "CLWEAVE_SKIP_PADDING\n" : "");
    int rows = 0;
    for (std::size_t index = 0; index < body.names_at.size(); ++index) {
      const Parameter& parameter = signature_.parameters[index];
      const std::string row = "clweave_row_" + std::to_string(index);
      prologue << "const int " << row << " = " << (has_row(parameter) ? rows++ : -1) << ";\n";
      if (parameter.kind == Parameter::Kind::image)
        prologue << "clweave_bind(clweave_state, " << row << ", 0);\n";
      if (!parameter.takes_buffer()) continue;
      const std::string given = "clweave_given_" + std::to_string(index);
      const std::string name = std::exchange(head[body.names_at[index]], given);
      prologue << "__typeof__(" << given << ") " << name << " = (__typeof__(" << given << " + 0))(("
               << (parameter.kind == Parameter::Kind::global ? "__global" : "__constant")
               << " char*)" << given << " + clweave_table->rows[" << row << "].offset);\n"
               << "clweave_bind(clweave_state, " << row << ", (size_t)" << name << ");\n";
    }
    const std::size_t close = fuse::closing(head, kernel.name_at + 1);
    if (body.names_at.empty() && head[close - 1] == "void") head[close - 1].clear();
    head[close] = body.names_at.empty() ? "CLWEAVE_PARAMETERS)" : ", CLWEAVE_PARAMETERS)";
    text += spelled(head, 0, kernel.body_at) + prologue.str() + body.text + "}\n";
  }

  const fuse::Outline& program_;
  const std::string& name_;
  const opencl::Signature& signature_;
  bool may_be_padded_;
  AccessRewriter rewriter_;
};

std::string obstacle_for(const fuse::Outline& program, const std::string& name,
                         const opencl::Signature& signature) {
  if (!program.obstacle.empty()) return program.obstacle;
  const fuse::Declaration* kernel = program.function(name);
  if (kernel == nullptr || kernel->parameters().size() != signature.parameters.size() ||
      std::ranges::count(signature.parameters, Parameter::Kind::unknown, &Parameter::kind) != 0) {
    return "its definition was not found";
  }
  for (const fuse::Declaration* declaration : program.reached_from(name)) {
    if (const std::string word = unseen_access_in(program, *declaration); !word.empty())
      return "it uses " + word;
    if (std::string obstacle = fuse::obstacle_to_copying(*declaration); !obstacle.empty())
      return obstacle;
  }
  return {};
}

}  // namespace

CheckedKernel::CheckedKernel(const opencl::Device& device, const opencl::BuildCache& cache,
                             const opencl::Program& program, const opencl::Signature& signature) {
  const auto source = program.source ? program.source : opencl::source_of(device, program.handle);
  const opencl::ProgramText text = opencl::read_text(
      device, cache, source, program.source || !source ? program.snapshot : snapshot_of(*source));
  obstacle = text.obstacle;
  if (!obstacle.empty()) return;
  const fuse::Outline& outline = *text.outline;
  const std::string name(opencl::as_written(signature.name));
  const auto uses = [&](const char* word) {
    return has_token(outline, name, [&](const std::string& token) { return token == word; });
  };
  has_side_effects =
      uses("printf") ||
      std::ranges::any_of(outline.reached_from(name), [](const fuse::Declaration* declaration) {
        return fuse::keeps_state(*declaration);
      });
  obstacle = obstacle_for(outline, name, signature);
  if (!obstacle.empty()) return;

  const fuse::KernelCode code(text.outline, name, /*takes_constant=*/false);
  may_be_padded = device.is_cpu && code.obstacle.empty() && !code.sees_groups &&
                  signature.required_group.dimensions == 0 && !uses("get_global_linear_id");
  const KernelWriter writer(outline, name, signature, may_be_padded);
  try {
    kernel =
        std::move(opencl::compile(device, cache, {writer.text, text.flags + " -w"}).kernels.at(0));
  } catch (const Error& error) {
    obstacle = "its checked copy does not build: " + opencl::build_failure(error);
  }
}

}  // namespace clweave::check
