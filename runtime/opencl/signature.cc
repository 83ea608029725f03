#include "runtime/opencl/signature.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "runtime/opencl/number_types.h"

namespace clweave::opencl {
namespace {

Parameter::Kind kind_of(cl_kernel kernel, cl_uint index, cl_kernel_arg_address_qualifier space,
                        std::string_view type_name) {
  if (type_name == "sampler_t") return Parameter::Kind::sampler;
  if (type_name.starts_with("image") && type_name.ends_with("_t") &&
      info<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER) !=
          CL_KERNEL_ARG_ACCESS_NONE) {
    return Parameter::Kind::image;
  }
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
  parameter.kind = kind_of(kernel, index, space, parameter.type_name);
  parameter.type = built_in_type(parameter.type_name);
  const auto qualifiers = info<cl_kernel_arg_type_qualifier>(clGetKernelArgInfo, kernel, index,
                                                             CL_KERNEL_ARG_TYPE_QUALIFIER);
  parameter.is_read_only =
      parameter.kind == Parameter::Kind::constant || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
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

}  // namespace clweave::opencl
