#include "runtime/inspect/analysis.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "runtime/inspect/text.h"
#include "runtime/plan/demand.h"

namespace clweave::inspect {
namespace {

using Kind = TracedTask::Kind;

// A shorter gap between tasks is the cost of the calls; a longer one is the program's own doing.
constexpr Duration kLongestGapOfCalls = std::chrono::microseconds(100);
constexpr Duration kShortestStall = std::chrono::milliseconds(10);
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

Duration length_of(const std::vector<Interval>& stretches) {
  Duration sum{};
  for (const Interval& stretch : stretches) sum += stretch.length();
  return sum;
}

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

std::vector<Interval> busy_stretches(const Timeline& timeline, std::optional<std::size_t> device) {
  std::vector<Interval> runs;
  for (const Node& task : timeline.nodes()) {
    if (has_worked(task) && (!device || task.device == device))
      runs.push_back({*task.started, *task.ended});
  }
  return joined(std::move(runs));
}

std::vector<Stall> stalls_in(const Timeline& timeline) {
  std::vector<const Node*> tasks;
  for (const Node& task : timeline.nodes()) {
    if (has_worked(task)) tasks.push_back(&task);
  }
  std::ranges::sort(tasks, {}, [](const Node* task) { return *task->started; });
  std::vector<Stall> stalls;
  Clock::time_point idle_since;
  for (const Node* task : tasks) {
    const Duration pause = *task->started - std::max(idle_since, *task->called);
    if (pause >= kShortestStall) stalls.push_back({pause, task});
    idle_since = std::max(idle_since, *task->ended);
  }
  return stalls;
}

TimeShares time_shares(const Timeline& timeline) {
  const std::vector<Interval> busy = busy_stretches(timeline);
  const Clock::time_point end = busy.back().end;
  // A task that is still running counts up to the last end.
  const auto time_of = [&](auto counts) {
    std::vector<Interval> runs;
    for (const Node& task : timeline.nodes()) {
      if (!task.started || *task.started > end || task.kind == Kind::loop || !counts(task.kind))
        continue;
      const Interval run{*task.started, task.ended.value_or(end)};
      if (run.length() >= plan::kLightBelow) runs.push_back(run);
    }
    return length_of(joined(std::move(runs)));
  };
  std::vector<Interval> lives;
  TimeShares shares{};
  for (const Node& task : timeline.nodes()) {
    if (task.started && *task.started <= end) {
      lives.push_back(
          {std::min(*task.called, *task.started), std::min(task.ended.value_or(end), end)});
    }
    if (has_worked(task)) shares.work += task.duration();
    if (task.kind == Kind::kernel && task.duration() >= plan::kLightBelow)
      shares.kernel_work += task.duration();
  }
  lives = joined(std::move(lives), kLongestGapOfCalls);
  shares.kernels = time_of([](Kind kind) { return kind == Kind::kernel || kind == Kind::native; });
  shares.transfers =
      time_of([](Kind kind) { return kind == Kind::transfer || kind == Kind::command; });
  shares.host_tasks = time_of([](Kind kind) { return kind == Kind::host; });
  const Duration waiting = length_of(lives) - time_of([](Kind /*kind*/) { return true; });
  for (const Stall& stall : stalls_in(timeline)) shares.stalls += stall.length;
  shares.stalls = std::min(shares.stalls, waiting);
  shares.launches = waiting - shares.stalls;
  shares.whole = end - lives.front().begin;
  shares.nothing_submitted = shares.whole - length_of(lives);
  shares.busy = length_of(busy);
  return shares;
}

std::vector<Total> totals_by_name(std::span<const Node* const> tasks, std::size_t most) {
  std::set<std::string_view> names;
  for (const Node* task : tasks) names.insert(task->name);
  std::map<std::string, Total> by_name;
  for (const Node* task : tasks) {
    if (!has_worked(*task)) continue;
    const std::string name = names.size() <= most ? task->name : family_of(*task);
    Total& total = by_name.try_emplace(name, Total{name}).first->second;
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
