#include "runtime/opencl/type_probe.h"

#include <clweave/error.h>

#include <array>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "runtime/opencl/number_types.h"
#include "runtime/opencl/probe.h"

namespace clweave::opencl {
namespace {

struct Answer {
  cl_uint size;
  cl_uint number_type;  // One more than the index in number_types(), or 0 for a struct.
};

// The OpenCL C spelling of a parameter's value or element type, if there is something to find out.
std::optional<std::string> question_for(const Parameter& parameter) {
  const std::string& name = parameter.type_name;
  if (parameter.type.size != 0) return std::nullopt;
  if (parameter.kind == Parameter::Kind::value) return name;
  // Rows of an array may be made of any number of elements, as may what `void*` points to.
  if (!parameter.is_pointer() || name == "void*" || name.find('[') != std::string::npos) {
    return std::nullopt;
  }
  return name.ends_with('*') ? name.substr(0, name.size() - 1) : "__typeof__(*(" + name + ")0)";
}

std::string probe_kernel(std::span<const std::string> questions) {
  std::ostringstream text;
  text << "\n\n#undef float\n#undef double\n#undef half\n"
          "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
          "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n"
          "__kernel void clweave_probe(__global unsigned* clweave_out) {\n";
  for (const std::string& type : questions) {
    text << "*clweave_out++ = sizeof(" << type << ");\n*clweave_out++ =\n";
    int number = 0;
    for (const NumberType& candidate : number_types()) {
      const std::string& name = candidate.name;
      const char* condition = "1";
      if (name.starts_with("double")) condition = "defined(cl_khr_fp64)";
      if (name.starts_with("half") && name != "half") condition = "defined(cl_khr_fp16)";
      text << "#if " << condition << "\n__builtin_types_compatible_p(" << type << ", " << name
           << ") ? " << ++number << " :\n#endif\n";
    }
    text << "0;\n";
  }
  text << "}\n";
  return text.str();
}

using Types = std::map<std::string, detail::ValueType>;

void ask(const Device& device, const Source& source, std::span<const std::string> questions,
         Types& types) {
  if (questions.empty()) return;
  cl::Program program;
  try {
    program = build(device, {source.text + probe_kernel(questions), source.options + " -w"});
  } catch (const Error&) {
    // An incomplete struct has no size. It stays unknown, and must not take the others with it.
    if (questions.size() == 1) return;
    ask(device, source, questions.first(questions.size() / 2), types);
    ask(device, source, questions.subspan(questions.size() / 2), types);
    return;
  }
  std::vector<Answer> answers(questions.size());
  run_probe(device, program, std::as_writable_bytes(std::span(answers)));
  auto question = questions.begin();
  for (const Answer answer : answers) {
    types[*question++] = answer.number_type == 0 ? detail::ValueType{.size = answer.size}
                                                 : number_types().at(answer.number_type - 1).type;
  }
}

}  // namespace

void resolve_own_types(const Device& device, const Source& source,
                       std::span<Signature> signatures) {
  const auto for_each_question = [&](auto visit) {
    for (Signature& signature : signatures) {
      for (Parameter& parameter : signature.parameters) {
        if (const auto question = question_for(parameter)) visit(*question, parameter);
      }
    }
  };
  Types types;
  std::vector<std::string> questions;
  for_each_question([&](const std::string& question, Parameter& /*parameter*/) {
    if (types.try_emplace(question).second) questions.push_back(question);
  });
  ask(device, source, questions, types);
  for_each_question(
      [&](const std::string& question, Parameter& parameter) { parameter.type = types[question]; });
}

}  // namespace clweave::opencl
