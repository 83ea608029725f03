#include "runtime/api/grid_check.h"

#include <cstddef>
#include <ostream>
#include <string>

#include "runtime/api/misuse.h"

namespace clweave::api {
namespace {

using detail::Extent;

// Prints as {64, 8}, with the sign that the caller gave.
struct Text {
  const Extent& extent;
};

std::ostream& operator<<(std::ostream& out, const Text& text) {
  for (unsigned axis = 0; axis < text.extent.dimensions; ++axis) {
    const std::size_t value = text.extent.values[axis];
    out << (axis == 0 ? "{" : ", ")
        << (detail::is_token(value) ? "a Param outside its Recorder"
                                    : std::to_string(static_cast<std::ptrdiff_t>(value)));
  }
  return out << '}';
}

Text text_of(const Extent& extent) { return {extent}; }

void check_dimensions(const std::string& kernel, const char* what, const Extent& extent,
                      const Extent& global) {
  if (extent.dimensions == 0 || extent.dimensions == global.dimensions) return;
  misuse(kernel, ": expected ", what, " with as many dimensions as the range ", text_of(global),
         ", got ", text_of(extent));
}

void apply_required_group(const opencl::Signature& signature, detail::Grid& grid) {
  const Extent& required = signature.required_group;
  if (grid.local.dimensions == 0) {
    grid.local = required;
    grid.local.dimensions = grid.global.dimensions;
  }
  for (unsigned axis = 0; axis < required.dimensions; ++axis) {
    if (required.values[axis] == (axis < grid.local.dimensions ? grid.local.values[axis] : 1)) {
      continue;
    }
    misuse(signature.name, ": expected groups of ", text_of(required),
           ", as its reqd_work_group_size says, got ", text_of(grid.local));
  }
}

void fit_groups(const opencl::Device& device, const std::string& kernel, bool rounds_up,
                detail::Grid& grid) {
  std::size_t group_size = 1;
  for (unsigned axis = 0; axis < grid.local.dimensions; ++axis) {
    const std::size_t local = grid.local.values[axis];
    group_size *= local;
    if (local == 0 || local > device.max_group_extent[axis] || group_size > device.max_group_size) {
      const auto& most = device.max_group_extent;
      misuse(kernel, ": expected groups of 1 to ", device.max_group_size, " items and at most ",
             text_of(Extent(most[0], most[1], most[2])), ", got ", text_of(grid.local));
    }
    std::size_t& global = grid.global.values[axis];
    const std::size_t rest = global % local;
    if (rest == 0) continue;
    if (!rounds_up) {
      misuse(kernel, ": groups of ", text_of(grid.local), " do not divide the range ",
             text_of(grid.global), "; if the kernel checks its bounds, add .round_up()");
    }
    global += local - rest;
  }
}

}  // namespace

[[gnu::flatten]] std::size_t check_grid(const opencl::Device& device,
                                        const opencl::Signature& signature, bool rounds_up,
                                        detail::Grid& grid) {
  const std::string& kernel = signature.name;
  check_dimensions(kernel, "a group size", grid.local, grid.global);
  check_dimensions(kernel, "an offset", grid.offset, grid.global);

  const std::size_t most = device.max_global_id;
  std::size_t items = 1;
  for (unsigned axis = 0; axis < grid.global.dimensions; ++axis) {
    const std::size_t global = grid.global.values[axis];
    if (global > most || __builtin_mul_overflow(items, global, &items) || items > most) {
      misuse(kernel, ": expected a range of 0 to ", most, " items, got ", text_of(grid.global));
    }
    if (grid.offset.values[axis] > most - global) {
      misuse(kernel, ": expected an offset of 0 to ", most - global, ", got ",
             text_of(grid.offset));
    }
  }

  if (signature.required_group.dimensions != 0) apply_required_group(signature, grid);
  if (rounds_up && grid.local.dimensions == 0) {
    misuse(kernel, ": .round_up() needs a group size; add .local(...)");
  }
  fit_groups(device, kernel, rounds_up, grid);
  return items;
}

}  // namespace clweave::api
