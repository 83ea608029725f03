#include "runtime/api/signature_check.h"

#include <string>

#include "runtime/api/misuse.h"
#include "runtime/api/numbers.h"
#include "runtime/opencl/number_types.h"

namespace clweave::api {
namespace {

using detail::ArgumentType;
using detail::NumberKind;
using detail::ValueType;
using opencl::Parameter;

std::string describe(const ArgumentType& given, const void* address) {
  const std::string type = opencl::describe(given.type);
  switch (given.kind) {
    case ArgumentType::Kind::value:
      if (given.is_param) return "a Param of " + type;
      return given.type.is_number() ? type + " " + number_text(address, given.type) : type;
    case ArgumentType::Kind::buffer:
    case ArgumentType::Kind::part:  // Its view comes first.
    case ArgumentType::Kind::image: {
      const auto& record = static_cast<const detail::BufferView*>(address)->record;
      const std::string what = given.kind == ArgumentType::Kind::image ? "image" : "buffer";
      return record ? what + " \"" + record->layout.name + "\" of " + type : "an empty handle";
    }
    case ArgumentType::Kind::extra:
      return "also(...), which goes after the arguments";
    case ArgumentType::Kind::sampler:
      return "a sampler";
    case ArgumentType::Kind::null_pointer:
      return "unused()";
    case ArgumentType::Kind::local:
      return "local memory of " + type;
  }
  return {};
}

std::string expectation(const Parameter& parameter) {
  const std::string type = parameter.type.size == 0 ? "any type" : opencl::describe(parameter.type);
  switch (parameter.kind) {
    case Parameter::Kind::value:
      return parameter.type.size == 0 ? "a struct" : type;
    case Parameter::Kind::local:
      return "local<T>(count) of " + type;
    case Parameter::Kind::image:
      return "an image";
    case Parameter::Kind::sampler:
      return "a Sampler";
    case Parameter::Kind::unknown:
      return "an argument of " + std::to_string(parameter.type.size) + " bytes";
    default:
      return "a buffer of " + type;
  }
}

// Vectors and their numbers may stand for each other, as when a kernel reads floats four at a time.
bool elements_agree(ValueType given, ValueType wanted) {
  if (wanted.size == 0) return true;
  if (given.kind == NumberKind::none || wanted.kind == NumberKind::none) {
    return given.size == wanted.size;
  }
  // The host has no half type: cl_half is a 16-bit unsigned integer.
  const bool is_half = wanted.kind == NumberKind::floating && wanted.number_size == 2 &&
                       given.kind == NumberKind::unsigned_integer;
  return given.number_size == wanted.number_size &&
         (given.kind == wanted.kind || given.kind == NumberKind::byte || is_half);
}

bool agree(const ArgumentType& given, const Parameter& wanted) {
  switch (wanted.kind) {
    case Parameter::Kind::unknown: {
      const std::size_t size =
          given.kind == ArgumentType::Kind::value ? given.type.size : sizeof(cl_mem);
      return given.kind != ArgumentType::Kind::extra &&
             (wanted.type.size == 0 || wanted.type.size == size);
    }
    case Parameter::Kind::value:
      if (given.kind == ArgumentType::Kind::buffer) {  // Nothing converts it on the device.
        return given.mode == AccessMode::read && !given.is_per_item &&
               values_agree(given.type, wanted.type) && elements_agree(given.type, wanted.type);
      }
      return given.kind == ArgumentType::Kind::value && values_agree(given.type, wanted.type);
    case Parameter::Kind::global:
    case Parameter::Kind::constant:
      return given.kind == ArgumentType::Kind::null_pointer ||
             ((given.kind == ArgumentType::Kind::buffer ||
               given.kind == ArgumentType::Kind::part) &&
              elements_agree(given.type, wanted.type));
    case Parameter::Kind::local:
      return given.kind == ArgumentType::Kind::local && elements_agree(given.type, wanted.type);
    case Parameter::Kind::image:
      return given.kind == ArgumentType::Kind::image;
    case Parameter::Kind::sampler:
      return given.kind == ArgumentType::Kind::sampler;
  }
  return false;
}

}  // namespace

// A number is converted to any other. Everything else is copied, so it must be the same.
bool values_agree(ValueType given, ValueType wanted) {
  if (given.is_number() || wanted.is_number()) return given.is_number() && wanted.is_number();
  return wanted.size == 0 || (given.size == wanted.size && elements_agree(given, wanted));
}

SignatureMatch check_signature(const opencl::Signature& signature,
                               const detail::Arguments& arguments) {
  std::size_t count = arguments.types.size();
  while (count != 0 && arguments.types[count - 1].kind == ArgumentType::Kind::extra) --count;
  if (count != signature.parameters.size()) {
    misuse(signature.name, ": expected ", signature.parameters.size(), " arguments, got ", count);
  }
  SignatureMatch match;
  for (std::size_t index = 0; index < count; ++index) {
    const ArgumentType& given = arguments.types[index];
    const Parameter& wanted = signature.parameters[index];
    const Position position{signature, index};
    if (!agree(given, wanted)) {
      misuse(position, ": expected ", expectation(wanted), ", got ",
             describe(given, arguments.addresses[index]));
    }
    if (writes(given.mode) && wanted.is_read_only) {
      misuse(position, ": expected read(...), as the kernel cannot write here, got a write of ",
             describe(given, arguments.addresses[index]));
    }
    if (!writes(given.mode) && wanted.is_write_only) {
      misuse(position, ": expected write(...), as the kernel cannot read here, got a read of ",
             describe(given, arguments.addresses[index]));
    }
    match.loads_values |=
        wanted.kind == Parameter::Kind::value && given.kind == ArgumentType::Kind::buffer;
  }
  return match;
}

}  // namespace clweave::api
