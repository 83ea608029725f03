#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <cstdint>

#include "runtime/exec/task.h"

namespace clweave::replay {

/// Checked launches, kept in a tenth of the memory that they take as tasks.
// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
class LaunchList {
 public:
  /// Returns its number.
  std::uint32_t add(const exec::Task& task) {
    const exec::Launch& launch = *task.launch();
    entries_.push_back({launch.handle, launch.grid, launch.magnitude, task.needs_binding,
                        task.device, append(arguments_, launch.arguments),
                        append(values_, launch.values), append(uses_, task.uses)});
    return entries_.size() - 1;
  }

  [[nodiscard]] exec::Task get(std::uint32_t number) const {
    const Entry& entry = entries_[number];
    exec::Task task(*entry.kernel, entry.grid);
    exec::Launch& launch = *task.launch();
    launch.magnitude = entry.magnitude;
    task.needs_binding = entry.needs_binding;
    task.device = entry.device;
    launch.arguments.assign(arguments_.begin() + entry.arguments.first,
                            arguments_.begin() + entry.arguments.end);
    launch.values.assign(values_.begin() + entry.values.first, values_.begin() + entry.values.end);
    task.uses.assign(uses_.begin() + entry.uses.first, uses_.begin() + entry.uses.end);
    return task;
  }

 private:
  struct Stretch {
    std::size_t first;
    std::size_t end;
  };

  struct Entry {
    const std::shared_ptr<exec::KernelRecord>* kernel;
    detail::Grid grid;
    plan::Magnitude magnitude;
    bool needs_binding;
    std::int8_t device;
    Stretch arguments;
    Stretch values;
    Stretch uses;
  };

  template <class All, class More>
  static Stretch append(All& all, const More& more) {
    all.insert(all.end(), more.begin(), more.end());
    return {all.size() - more.size(), all.size()};
  }

  boost::container::small_vector<Entry, 4> entries_;
  boost::container::small_vector<exec::KernelArgument, 32> arguments_;
  boost::container::small_vector<std::byte, 64> values_;
  boost::container::small_vector<exec::Use, 16> uses_;
};

}  // namespace clweave::replay
