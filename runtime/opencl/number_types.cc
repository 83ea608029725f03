#include "runtime/opencl/number_types.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace clweave::opencl {
namespace {

using detail::NumberKind;

std::vector<NumberType> list_number_types() {
  std::vector<NumberType> types;
  const auto add = [&](const std::string& name, NumberKind kind, std::uint8_t size) {
    types.push_back({name, {kind, size, size}});
    // Three numbers take the room of four. Four comes first, so that it names the size.
    for (const std::uint32_t width : {2, 4, 3, 8, 16}) {
      types.push_back(
          {name + std::to_string(width), {kind, size, size * (width == 3 ? 4 : width)}});
    }
  };
  std::uint8_t size = 1;
  for (const std::string name : {"char", "short", "int", "long"}) {
    add(name, NumberKind::signed_integer, size);
    add("u" + name, NumberKind::unsigned_integer, size);
    size *= 2;
  }
  add("half", NumberKind::floating, 2);
  add("float", NumberKind::floating, 4);
  add("double", NumberKind::floating, 8);
  return types;
}

}  // namespace

const std::vector<NumberType>& number_types() {
  static const std::vector<NumberType> types = list_number_types();
  return types;
}

std::string describe(detail::ValueType type) {
  if (type.kind == NumberKind::byte) return "byte";
  const auto found = std::ranges::find(number_types(), type, &NumberType::type);
  if (found != number_types().end()) return found->name;
  return (type.kind == NumberKind::none ? "a struct of " : "a number of ") +
         std::to_string(type.size) + " bytes";
}

}  // namespace clweave::opencl
