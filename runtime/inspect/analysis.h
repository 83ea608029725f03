// What a timeline says about where the time went.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/inspect/timeline.h"

namespace clweave::inspect {

struct Interval {
  [[nodiscard]] Duration length() const { return end - begin; }

  Clock::time_point begin;
  Clock::time_point end;
};

/// The stretches in which any task ran, or any on one device, in order.
std::vector<Interval> busy_stretches(const Timeline& timeline,
                                     std::optional<std::size_t> device = std::nullopt);

/// For how long each thing went on. The first three may overlap.
struct TimeShares {
  Duration kernels;
  Duration transfers;
  Duration host_tasks;
  /// Work had been submitted, and nothing ran but tasks too short to hide a launch.
  Duration launches;
  /// The same, for so long at a stretch that it is no launch.
  Duration stalls;
  Duration nothing_submitted;

  /// From the first call to the last end.
  Duration whole;
  /// Any task ran.
  Duration busy;
  /// The sum over all tasks.
  Duration work;
  /// The same over the kernels that count above.
  Duration kernel_work;
};

/// A long time in which nothing ran, though the task had been submitted.
struct Stall {
  Duration length;
  const Node* task;
};

std::vector<Stall> stalls_in(const Timeline& timeline);

/// Some task has run.
TimeShares time_shares(const Timeline& timeline);

struct Total {
  std::string name;
  std::size_t count = 0;
  Duration time{};
  Duration shortest = Duration::max();
  Duration longest{};
};

/// Largest first. If there are more than `most` names, they are those of families.
std::vector<Total> totals_by_name(std::span<const Node* const> tasks, std::size_t most);

/// The edges of one buffer that only its reuse causes.
struct FalseDependency {
  /// How much longer they make the critical path.
  Duration cost;
  /// One of them, on that path.
  const Edge* edge;
  const Node* waiter;
};

/// Nothing if none costs a hundredth of the critical path.
std::optional<FalseDependency> costliest_false_dependency(const Timeline& timeline);

}  // namespace clweave::inspect
