#include "runtime/opencl/offset_kernels.h"

#include <boost/algorithm/string/join.hpp>

#include <algorithm>
#include <sstream>
#include <vector>

namespace clweave::opencl {
namespace {

std::string declared_type(const Parameter& parameter) {
  switch (parameter.kind) {
    case Parameter::Kind::global:
      return "__global char*";
    case Parameter::Kind::constant:
      return "__constant char*";
    case Parameter::Kind::local:
      return "__local long16*";  // The driver aligns local memory by this type.
    case Parameter::Kind::image:
      if (parameter.is_read_only) return "__read_only " + parameter.type_name;
      return (parameter.is_write_only ? "__write_only " : "__read_write ") + parameter.type_name;
    default:
      return parameter.type_name;
  }
}

void write_kernel(std::ostream& text, const Signature& signature, Twin twin) {
  std::vector<std::string> parameters;
  std::vector<std::string> offsets;
  std::vector<std::string> arguments;
  for (const Parameter& parameter : signature.parameters) {
    const std::string name = "clweave_" + std::to_string(parameters.size());
    parameters.push_back(declared_type(parameter) + " " + name);
    std::ostringstream argument;
    if (parameter.takes_buffer()) {
      offsets.push_back("ulong " + name + "_offset");
      argument << (parameter.kind == Parameter::Kind::global ? "(__global" : "(__constant")
               << " void*)(" << name << " + " << name << "_offset)";
    } else if (parameter.kind == Parameter::Kind::value && twin == Twin::offsets_and_loads) {
      offsets.push_back("__global char* " + name + "_from");
      offsets.push_back("ulong " + name + "_offset");
      argument << name << "_from != 0 ? *(__global " << parameter.type_name << "*)(" << name
               << "_from + " << name << "_offset) : " << name;
    } else {
      argument << (parameter.kind == Parameter::Kind::local ? "(__local void*)" : "") << name;
    }
    arguments.push_back(argument.str());
  }
  parameters.insert(parameters.end(), offsets.begin(), offsets.end());

  if (const detail::Extent& group = signature.required_group; group.dimensions != 0) {
    text << "__attribute__((reqd_work_group_size(" << group.values[0] << ", " << group.values[1]
         << ", " << group.values[2] << "))) ";
  }
  text << "__kernel void " << kOffsetKernelPrefix << signature.name << '('
       << boost::join(parameters, ", ") << ") {\n  " << signature.name << '('
       << boost::join(arguments, ", ") << ");\n}\n";
}

}  // namespace

std::string offset_kernels(std::span<const Signature* const> signatures, Twin twin) {
  std::ostringstream text;
  text << "\n\n";
  for (const Signature* signature : signatures) {
    if (std::ranges::any_of(signature->parameters, &Parameter::takes_buffer)) {
      write_kernel(text, *signature, twin);
    }
  }
  return text.str();
}

}  // namespace clweave::opencl
