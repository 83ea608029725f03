#include "runtime/inspect/analysis.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/plan/demand.h"

namespace clweave::inspect {
namespace {

using Kind = TracedTask::Kind;

// A shorter gap between tasks is the cost of the calls; a longer one is the program's own doing.
constexpr Duration kLongestGapOfCalls = std::chrono::microseconds(100);
// Each takes two passes over the graph.
constexpr std::size_t kMostBuffersTried = 16;

std::vector<Interval> joined(std::vector<Interval> intervals, Duration bridged = {}) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  std::vector<Interval> stretches;
  for (const Interval& next : intervals) {
    if (stretches.empty() || next.begin > stretches.back().end + bridged) stretches.push_back(next);
    stretches.back().end = std::max(stretches.back().end, next.end);
  }
  return stretches;
}

template <class Counts>
std::vector<Interval> stretches_of(const Timeline& timeline, Counts counts) {
  std::vector<Interval> runs;
  for (const Node& task : timeline.nodes()) {
    if (has_worked(task) && counts(task)) runs.push_back({*task.started, *task.ended});
  }
  return joined(std::move(runs));
}

Duration length_of(const std::vector<Interval>& stretches) {
  Duration sum{};
  for (const Interval& stretch : stretches) sum += stretch.length();
  return sum;
}

bool is_heavy(const Node& task) { return task.duration() >= plan::kLightBelow; }

// For each buffer its last false edge on the critical path, and as a first guess at the cost, the
// time of the tasks at the ends of them all.
std::vector<FalseDependency> suspects_on(const Timeline& timeline) {
  std::map<std::string, FalseDependency> by_buffer;
  const std::vector<const Node*>& path = timeline.critical_path().tasks;
  for (std::size_t step = 1; step < path.size(); ++step) {
    for (const Edge& edge : path[step]->edges) {
      if (edge.from != path[step - 1]->number || !edge.is_false()) continue;
      FalseDependency& suspect = by_buffer[edge.buffer];
      suspect = {suspect.cost + path[step - 1]->duration() + path[step]->duration(), &edge,
                 path[step]};
    }
  }
  std::vector<FalseDependency> suspects;
  suspects.reserve(by_buffer.size());
  for (const auto& [buffer, suspect] : by_buffer) suspects.push_back(suspect);
  std::ranges::stable_sort(suspects, std::greater(), &FalseDependency::cost);
  suspects.resize(std::min(suspects.size(), kMostBuffersTried));
  return suspects;
}

}  // namespace

std::vector<Interval> busy_stretches(const Timeline& timeline) {
  return stretches_of(timeline, [](const Node& /*task*/) { return true; });
}

TimeShares time_shares(const Timeline& timeline) {
  const auto time_of = [&](std::initializer_list<Kind> kinds) {
    return length_of(stretches_of(timeline, [&](const Node& task) {
      return is_heavy(task) && std::ranges::count(kinds, task.kind) != 0;
    }));
  };
  std::vector<Interval> lives;
  Duration work{};
  for (const Node& task : timeline.nodes()) {
    if (has_run(task)) lives.push_back({std::min(*task.called, *task.started), *task.ended});
    if (has_worked(task)) work += task.duration();
  }
  lives = joined(std::move(lives), kLongestGapOfCalls);
  const Duration whole = lives.back().end - lives.front().begin;
  return {.kernels = time_of({Kind::kernel, Kind::native}),
          .transfers = time_of({Kind::transfer, Kind::command}),
          .host_tasks = time_of({Kind::host}),
          .launches = length_of(lives) - length_of(stretches_of(timeline, is_heavy)),
          .nothing_submitted = whole - length_of(lives),
          .whole = whole,
          .busy = length_of(busy_stretches(timeline)),
          .work = work};
}

std::vector<Total> totals_by_name(std::span<const Node* const> tasks) {
  std::map<std::string, Total> by_name;
  for (const Node* task : tasks) {
    if (!has_worked(*task)) continue;
    Total& total = by_name.try_emplace(task->name, task->name).first->second;
    ++total.count;
    total.time += task->duration();
    total.shortest = std::min(total.shortest, task->duration());
    total.longest = std::max(total.longest, task->duration());
  }
  std::vector<Total> totals;
  totals.reserve(by_name.size());
  for (auto& [name, total] : by_name) totals.push_back(std::move(total));
  std::ranges::stable_sort(totals, std::greater(), &Total::time);
  return totals;
}

// Taking a buffer's edges away gains nothing where another chain is as long. So this also adds them
// to the true edges alone.
std::optional<FalseDependency> costliest_false_dependency(const Timeline& timeline) {
  const Duration with_none =
      timeline.longest_path([](const Edge& edge) { return !edge.is_false(); }).length;
  std::optional<FalseDependency> costliest;
  for (FalseDependency suspect : suspects_on(timeline)) {
    const auto length = [&](bool keeps_own) {
      const auto counts = [&](const Edge& edge) {
        return !edge.is_false() || (edge.buffer == suspect.edge->buffer) == keeps_own;
      };
      return timeline.longest_path(counts).length;
    };
    suspect.cost =
        std::max(timeline.critical_path().length - length(false), length(true) - with_none);
    if (suspect.cost > (costliest ? costliest->cost : timeline.critical_path().length / 100))
      costliest = suspect;
  }
  return costliest;
}

}  // namespace clweave::inspect
