#include "runtime/opencl/signature.h"

#include <algorithm>
#include <array>
#include <ostream>
#include <string_view>

#include "runtime/opencl/number_types.h"

namespace clweave::opencl {
namespace {

Parameter::Kind kind_of(cl_kernel_arg_address_qualifier space,
                        cl_kernel_arg_access_qualifier access, std::string_view type_name) {
  if (type_name == "sampler_t") return Parameter::Kind::sampler;
  if (access != CL_KERNEL_ARG_ACCESS_NONE) return Parameter::Kind::image;
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) return Parameter::Kind::global;
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) return Parameter::Kind::constant;
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return Parameter::Kind::local;
  return Parameter::Kind::value;
}

detail::ValueType built_in_type(std::string_view name) {
  if (name.ends_with('*')) name.remove_suffix(1);
  const auto found = std::ranges::find(number_types(), name, &NumberType::name);
  return found == number_types().end() ? detail::ValueType{} : found->type;
}

Parameter read_parameter(cl_kernel kernel, cl_uint index) {
  cl_kernel_arg_address_qualifier space = 0;
  const cl_int status = clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                           sizeof space, &space, nullptr);
  if (status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) return {};
  check(status, "clGetKernelArgInfo");

  Parameter parameter;
  parameter.name = info_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
  parameter.type_name = info_text(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  const auto access = info<cl_kernel_arg_access_qualifier>(clGetKernelArgInfo, kernel, index,
                                                           CL_KERNEL_ARG_ACCESS_QUALIFIER);
  parameter.kind = kind_of(space, access, parameter.type_name);
  parameter.is_write_only = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
  parameter.type = built_in_type(parameter.type_name);
  const auto qualifiers = info<cl_kernel_arg_type_qualifier>(clGetKernelArgInfo, kernel, index,
                                                             CL_KERNEL_ARG_TYPE_QUALIFIER);
  parameter.is_read_only = parameter.kind == Parameter::Kind::constant ||
                           (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 ||
                           access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  return parameter;
}

}  // namespace

Signature read_signature(const Device& device, cl_kernel kernel) {
  Signature signature;
  signature.name = info_text(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
  const auto count = info<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) {
    signature.parameters.push_back(read_parameter(kernel, index));
  }
  const auto group = info<std::array<std::size_t, 3>>(clGetKernelWorkGroupInfo, kernel, device.id,
                                                      CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (group[0] != 0) signature.required_group = detail::Extent(group[0], group[1], group[2]);
  signature.local_bytes =
      info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device.id, CL_KERNEL_LOCAL_MEM_SIZE);
  return signature;
}

void find_sizes_by_trial(cl_kernel kernel, Signature& signature) {
  static constexpr std::array<std::byte, 1024>
      kZeros{};  // All the argument space that 1.2 promises.
  for (cl_uint index = 0; index < signature.parameters.size(); ++index) {
    Parameter& parameter = signature.parameters[index];
    if (parameter.kind == Parameter::Kind::value && parameter.type.size == 0) {
      parameter.kind = Parameter::Kind::unknown;
    }
    if (parameter.kind != Parameter::Kind::unknown) continue;
    std::vector<std::uint32_t> accepted;
    for (std::uint32_t size = 1; size <= kZeros.size() && accepted.size() < 3; ++size) {
      if (clSetKernelArg(kernel, index, size, kZeros.data()) == CL_SUCCESS)
        accepted.push_back(size);
    }
    // PoCL also takes three quarters of a size, for vectors of three.
    if (accepted.size() == 1 || accepted.size() == 2) parameter.type.size = accepted.back();
  }
}

std::ostream& operator<<(std::ostream& out, const Position& position) {
  const Parameter& parameter = position.signature.parameters[position.index];
  out << as_written(position.signature.name) << ", argument " << position.index + 1;
  if (parameter.kind == Parameter::Kind::unknown) return out;
  out << " (";
  if (parameter.kind == Parameter::Kind::global) out << "global ";
  if (parameter.kind == Parameter::Kind::global && parameter.is_read_only) out << "const ";
  if (parameter.kind == Parameter::Kind::constant) out << "constant ";
  if (parameter.kind == Parameter::Kind::local) out << "local ";
  return out << parameter.type_name << ' ' << as_written(parameter.name) << ')';
}

}  // namespace clweave::opencl
