// What a task needs of a device.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/exec/site.h"
#include "runtime/exec/task.h"

namespace clweave::exec {

/// Bytes of one buffer that must be in one piece of storage, and the uses that lie in them.
struct Need {
  const Layout* layout;
  graph::ByteRange window;
  /// As indices. The first carries the window.
  std::vector<std::size_t> uses;
};

using Needs = std::vector<Need>;

inline bool is_device_memory(const Layout& layout) {
  return layout.place == Place::device || layout.place == Place::image;
}

/// Whether the task touches device memory at all, and not only orders itself by it.
bool reaches_memory(const Task& task);
/// Whether it touches memory that others know by its handle or address, which is on the first
/// device.
bool is_tied_to_first_device(const Task& task);

/// Adopted memory needs nothing. A loop needs its buffers `whole`, and so does a fused launch,
/// which may turn into one.
Needs needs_of(const Task& task, bool whole = false);
std::size_t least_bytes(const Needs& needs);
/// With every buffer whole.
std::size_t most_bytes(const Needs& needs);

/// Why the task's buffers do not fit the site, or empty.
std::string obstacle_of_size(const Needs& needs, const Site& site);
/// Why a launch that suits the first device cannot run on another, or empty.
std::string obstacle_on(const opencl::Device& device, const Task& launch,
                        const KernelRecord& clone);

}  // namespace clweave::exec
