#include "runtime/exec/needs.h"

#include <algorithm>

namespace clweave::exec {
namespace {

// A task that has not been admitted has only its buffers, and a held one only its contents.
const Layout& layout_of(const Use& use) {
  return use.contents != nullptr ? use.contents->layout : use.buffer->layout;
}

bool is_anchored(const Use& use) {
  return use.contents != nullptr ? use.contents->is_anchored : use.buffer->is_anchored.load();
}

bool contains(graph::ByteRange outer, graph::ByteRange inner) { return outer.hull(inner) == outer; }

// A use with no window is a further row of an earlier one, or is given the whole storage.
Needs::iterator need_for(Needs& needs, const Use& use) {
  const auto serves = [&](const Need& need) {
    const bool is_whole = need.window.size() == need.layout->bytes;
    return need.layout == &layout_of(use) &&
           (is_whole ||
            (use.window.empty() ? contains(need.window, use.bytes) : need.window == use.window));
  };
  const auto found = std::find_if(needs.rbegin(), needs.rend(), serves);
  return found == needs.rend() ? needs.end() : std::prev(found.base());
}

}  // namespace

bool reaches_memory(const Task& task) {
  const Command* command = task.command();
  if (command == nullptr) return true;
  if (command->kind != Command::Kind::host) return command->reach != Command::Reach::nothing;
  return command->round || command->shown_as == TracedTask::Kind::kernel;
}

bool is_tied_to_first_device(const Task& task) {
  return std::ranges::any_of(task.uses, [](const Use& use) {
    return is_device_memory(layout_of(use)) && (use.is_extra || is_anchored(use));
  });
}

Needs needs_of(const Task& task, bool whole) {
  Needs needs;
  if (!reaches_memory(task)) return needs;
  whole = whole || (task.command() != nullptr && task.command()->round);
  for (std::size_t index = 0; index < task.uses.size(); ++index) {
    const Use& use = task.uses[index];
    const Layout& layout = layout_of(use);
    if (!is_device_memory(layout) || use.is_declared_only || is_anchored(use)) continue;
    if (const auto known = need_for(needs, use); known != needs.end()) {
      known->uses.push_back(index);
      continue;
    }
    Need need{&layout,
              whole || use.window.empty() ? graph::ByteRange{0, layout.bytes} : use.window,
              {index}};
    if (need.window.size() == layout.bytes) {
      std::erase_if(needs, [&](const Need& part) {
        if (part.layout == &layout)
          need.uses.insert(need.uses.end(), part.uses.begin(), part.uses.end());
        return part.layout == &layout;
      });
    }
    needs.push_back(std::move(need));
  }
  return needs;
}

std::size_t least_bytes(const Needs& needs) {
  std::size_t bytes = 0;
  for (const Need& need : needs) bytes += need.window.size();
  return bytes;
}

std::size_t most_bytes(const Needs& needs) {
  std::size_t bytes = 0;
  for (auto need = needs.begin(); need != needs.end(); ++need) {
    if (std::ranges::find(needs, need->layout, &Need::layout) == need) bytes += need->layout->bytes;
  }
  return bytes;
}

std::string obstacle_of_size(const Needs& needs, const Site& site) {
  const auto is_too_large = [&](const Need& need) {
    return need.layout->bytes > site.device.max_buffer_bytes;
  };
  if (const auto large = std::ranges::find_if(needs, is_too_large); large != needs.end()) {
    return "buffer \"" + large->layout->name + "\" is larger than " + site.device.name + " allows";
  }
  const std::size_t bytes = std::min(least_bytes(needs), most_bytes(needs));
  if (bytes <= site.budget) return {};
  std::string text = "it needs " + std::to_string(bytes) + " bytes on the device at once (";
  for (const Need& need : needs) {
    text.append(&need == needs.data() ? "" : ", ").append(std::to_string(need.window.size()));
    text.append(" of buffer \"").append(need.layout->name) += '"';
  }
  return text + "), and the memory budget of " + site.device.name + " is " +
         std::to_string(site.budget) +
         "; raise memory_budget, or outside a loop give it smaller slices";
}

std::string obstacle_on(const opencl::Device& device, const Task& launch,
                        const KernelRecord& clone) {
  const detail::Extent& group = launch.launch()->grid.local;
  for (std::size_t axis = 0; axis < group.dimensions; ++axis) {
    if (group.values[axis] > device.max_group_extent[axis] ||
        group.count() > device.max_group_size) {
      return "its work-groups are too large";
    }
  }
  const opencl::Signature& signature = clone.kernel.signature();
  std::size_t local_bytes = signature.local_bytes;
  for (std::size_t index = 0; index < signature.parameters.size(); ++index) {
    const KernelArgument& argument = launch.launch()->arguments[index];
    if (argument.kind == KernelArgument::Kind::local) local_bytes += argument.data;
    if (argument.kind != KernelArgument::Kind::buffer) continue;
    const Use& use = launch.uses[argument.data];
    const Layout& layout = layout_of(use);
    if (signature.parameters[index].kind == opencl::Parameter::Kind::constant &&
        std::max(use.window.size(), use.bytes.size()) > device.constant_bytes) {
      return "buffer \"" + layout.name + "\" is too large for its constant memory";
    }
    if (layout.place != Place::image) continue;
    const auto most = opencl::largest_image(device, layout.image.dimensions);
    if (!std::ranges::equal(layout.image.extent, most, std::less_equal()) ||
        !opencl::has_format(device, layout.image)) {
      return "it lacks the size or format of image \"" + layout.name + '"';
    }
  }
  return local_bytes > device.local_bytes ? "it has too little local memory" : "";
}

}  // namespace clweave::exec
