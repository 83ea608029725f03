#include "runtime/check/checked_kernel.h"

#include <clweave/error.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "runtime/check/accesses.h"
#include "runtime/check/device_code.h"
#include "runtime/fuse/kernel_code.h"
#include "runtime/opencl/program_text.h"

namespace clweave::check {
namespace {

using fuse::Declaration;
using opencl::Parameter;

std::string obstacle_in(const Declaration& declaration) {
  if (const std::string word = unseen_access_in(declaration); !word.empty())
    return "it uses " + word;
  return fuse::obstacle_to_copying(declaration);
}

// It loses `kernel`, as no kernel may take a private pointer.
std::string head_of_helper(const Declaration& function) {
  fuse::Tokens tokens = function.tokens;
  const auto name = tokens.begin() + function.name_at;
  std::replace_if(
      tokens.begin(), name,
      [](const std::string& word) { return fuse::is_keyword(word, "kernel"); }, "");
  const bool has_parameters = !function.parameters().empty();
  if (!has_parameters && name[2] == "void") name[2].clear();
  name[1] = has_parameters ? "(CLWEAVE_STATE," : "(CLWEAVE_STATE";
  return spelled(tokens, 0,
                 function.kind == Declaration::Kind::function ? function.body_at : tokens.size());
}

class KernelWriter {
 public:
  KernelWriter(const fuse::Outline& program, const opencl::Signature& signature, bool may_be_padded)
      : program_(program),
        signature_(signature),
        may_be_padded_(may_be_padded),
        rewriter_(program) {
    text = program.settings + program.extensions +
           checks_text(std::ranges::count_if(signature.parameters, has_row));
    for (const Declaration* declaration : program.reached_from(signature.name)) add(*declaration);
  }

  std::string text;
  std::set<std::size_t> unseen_images;

 private:
  void add(const Declaration& declaration) {
    const fuse::Tokens& tokens = declaration.tokens;
    const bool is_defined = declaration.kind == Declaration::Kind::function;
    if (!declaration.is_callable() || program_.function(tokens[declaration.name_at]) == nullptr) {
      rewriter_.read_types(declaration);
      text += spelled(tokens, 0, tokens.size());
    } else if (tokens[declaration.name_at] != signature_.name) {
      std::map<std::string, int> none;
      text += head_of_helper(declaration);
      if (is_defined) text += "{\n" + rewriter_.body_of(declaration, none) + "}\n";
    } else if (is_defined) {
      add_kernel(declaration);
    }
  }

  // Each pointer gets another name in the head, and its own back once it has been moved.
  void add_kernel(const Declaration& kernel) {
    fuse::Tokens head = kernel.tokens;
    const auto places = kernel.parameters();
    std::map<std::string, int> arguments;
    std::ostringstream prologue;
    prologue << "{\nCLWEAVE_BEGIN\n" << (may_be_padded_ ? "CLWEAVE_SKIP_PADDING\n" : "");
    int rows = 0;
    for (std::size_t index = 0; index < places.size(); ++index) {
      const Parameter& parameter = signature_.parameters.at(index);
      if (!has_row(parameter)) continue;
      const std::string row = std::to_string(rows);
      const std::string& name = parameter.name;
      arguments[name] = rows++;
      if (parameter.kind == Parameter::Kind::image) {
        prologue << "clweave_bind(clweave_state, " << row << ", 0);\n";
        if (!stays_in_sight(program_, kernel, name)) unseen_images.insert(index);
        continue;
      }
      const std::string given = "clweave_given_" + row;
      const auto last = head.rend() - places[index].second;
      const auto named = std::find(last, head.rend() - places[index].first, name);
      *named = given;
      prologue << "__typeof__(" << given << ") " << name << " = (__typeof__(" << given << " + 0))(("
               << (parameter.kind == Parameter::Kind::global ? "__global" : "__constant")
               << " char*)" << given << " + clweave_table->rows[" << row << "].offset);\n"
               << "clweave_bind(clweave_state, " << row << ", (size_t)" << name << ");\n";
    }
    const std::size_t close = fuse::closing(head, kernel.name_at + 1);
    if (places.empty() && head[close - 1] == "void") head[close - 1].clear();
    head[close] = places.empty() ? "CLWEAVE_PARAMETERS)" : ", CLWEAVE_PARAMETERS)";
    const std::string body = rewriter_.body_of(kernel, arguments);
    for (std::size_t index = 0; index < places.size(); ++index) {
      if (!arguments.contains(signature_.parameters[index].name) &&
          signature_.parameters[index].kind == Parameter::Kind::image) {
        unseen_images.insert(index);
      }
    }
    text += spelled(head, 0, kernel.body_at) + prologue.str() + body + "}\n";
  }

  const fuse::Outline& program_;
  const opencl::Signature& signature_;
  bool may_be_padded_;
  AccessRewriter rewriter_;
};

std::string obstacle_for(const opencl::ProgramText& text, const opencl::Signature& signature) {
  if (!text.obstacle.empty()) return text.obstacle;
  if (!text.outline->obstacle.empty()) return text.outline->obstacle;
  const Declaration* kernel = text.outline->function(signature.name);
  if (kernel == nullptr || kernel->parameters().size() != signature.parameters.size() ||
      std::ranges::count(signature.parameters, Parameter::Kind::unknown, &Parameter::kind) != 0) {
    return "its definition was not found";
  }
  for (const Declaration* declaration : text.outline->reached_from(signature.name)) {
    if (std::string obstacle = obstacle_in(*declaration); !obstacle.empty()) return obstacle;
  }
  return {};
}

}  // namespace

CheckedKernel::CheckedKernel(const opencl::Device& device, const opencl::BuildCache& cache,
                             const opencl::Program& program, const opencl::Signature& signature) {
  const auto source = program.source ? program.source : opencl::source_of(device, program.handle);
  const opencl::ProgramText text = opencl::read_text(
      device, cache, source, program.source || !source ? program.snapshot : snapshot_of(*source));
  obstacle = obstacle_for(text, signature);
  if (!obstacle.empty()) return;
  const fuse::KernelCode code(text.outline, signature.name, /*takes_constant=*/false);
  may_be_padded = device.is_cpu && code.obstacle.empty() && !code.sees_groups &&
                  signature.required_group.dimensions == 0;
  KernelWriter writer(*text.outline, signature, may_be_padded);
  unseen_images = std::move(writer.unseen_images);
  try {
    kernel =
        std::move(opencl::compile(device, cache, {writer.text, text.flags + " -w"}).kernels.at(0));
  } catch (const Error& error) {
    obstacle = "its checked copy does not build: " + opencl::build_failure(error);
  }
}

}  // namespace clweave::check
