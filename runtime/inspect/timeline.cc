#include "runtime/inspect/timeline.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace clweave::inspect {
namespace {

// Queues come before workers, and queue 9 before queue 10.
auto rank_of_track(const std::string& name) {
  const bool is_on_host = name.starts_with("worker") || name == "caller" || name == "loops";
  std::string key;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits != 0) key += static_cast<char>(digits);
    key += name[at];
  }
  return std::pair(is_on_host, key);
}

}  // namespace

Timeline::Timeline(Record record) : record_(std::move(record)) {
  for (std::size_t device = 0; device < record_.devices.size(); ++device) convert_times(device);
  link_loops();
  list_dependencies();
  put_dependencies_first();
  if (!record_.history.is_traced()) return;
  critical_path_ = longest_path([](const Edge& /*edge*/) { return true; });
  for (const Node* task : critical_path_.tasks) {
    record_.history.find(task->number)->is_on_critical_path = true;
  }
}

void Timeline::convert_times(std::size_t device) {
  std::vector<DeviceClock::Sample> samples;
  for (const Node& node : nodes()) {
    if (node.device == device && node.device_times.queued)
      samples.push_back({node.issued, *node.device_times.queued});
  }
  if (samples.empty()) return;
  const DeviceClock clock(samples);
  for (Node& node : record_.history.nodes) {
    if (node.device != device) continue;
    const DeviceTimes& times = node.device_times;
    if (times.queued) node.queued = clock.on_host(*times.queued);
    if (times.submitted) node.submitted = clock.on_host(*times.submitted);
    if (times.started) node.started = clock.on_host(*times.started);
    if (times.ended) node.ended = clock.on_host(*times.ended);
  }
}

// A loop's tasks have a history of their own. So the first ones get an edge from the loop, and what
// follows the loop gets one from the last to end.
void Timeline::link_loops() {
  std::map<std::uint64_t, std::vector<Node*>> tasks_of;  // By loop, or 0.
  for (Node& node : record_.history.nodes) {
    if (node.loop < nodes().front().number) node.loop = 0;
    if (node.loop != 0 && node.edges.empty()) {
      node.add_edge({node.loop, graph::Hazard::read_after_write, true, ""});
    }
    tasks_of[node.loop].push_back(&node);
  }
  std::map<std::uint64_t, const Node*> last_of;
  const std::function<const Node*(std::uint64_t)> add_tasks_of = [&](std::uint64_t loop) {
    const Node* last = nullptr;
    for (Node* node : tasks_of[loop]) {
      for (Edge& edge : node->edges) {
        if (const auto inner = last_of.find(edge.from); inner != last_of.end()) {
          edge.from = inner->second->number;
        }
      }
      order_.push_back(node);
      const Node* end = node;
      if (tasks_of.contains(node->number)) end = last_of[node->number] = add_tasks_of(node->number);
      if (last == nullptr || end->ended >= last->ended) last = end;
    }
    return last;
  };
  add_tasks_of(0);
}

void Timeline::list_dependencies() {
  for (Node& node : record_.history.nodes) {
    const auto is_lost = [&](const Edge& edge) {
      return edge.from < nodes().front().number || edge.from > nodes().back().number;
    };
    node.edges.erase(std::remove_if(node.edges.begin(), node.edges.end(), is_lost),
                     node.edges.end());
    for (const Edge& edge : node.edges) node.follows.push_back(edge.from);
    std::ranges::sort(node.follows);
    node.follows.erase(std::unique(node.follows.begin(), node.follows.end()), node.follows.end());
  }
}

// A move is submitted after the task that it serves.
void Timeline::put_dependencies_first() {
  std::vector<bool> is_seen(nodes().size());
  std::vector<std::pair<const Node*, std::size_t>> open;  // With how many it has looked at.
  const auto visit = [&](const Node& node) {
    if (!is_seen[index_of(node.number)]) open.emplace_back(&node, 0);
    is_seen[index_of(node.number)] = true;
  };
  for (const Node* root : std::exchange(order_, {})) {
    for (visit(*root); !open.empty();) {
      auto& [node, next] = open.back();
      if (next < node->follows.size()) {
        visit((*this)[node->follows[next++]]);
      } else {
        order_.push_back(node);
        open.pop_back();
      }
    }
  }
}

std::string Timeline::extent() const {
  if (nodes().empty()) return "no tasks";
  return "Tasks " + std::to_string(nodes().front().number) + " to " +
         std::to_string(nodes().back().number) + " of " + std::to_string(record_.task_count);
}

std::vector<Track> Timeline::tracks() const {
  std::map<std::string, std::vector<const Node*>> tasks_on;
  for (const Node& node : nodes()) {
    if (has_run(node)) tasks_on[node.track].push_back(&node);
  }
  std::vector<std::string> names;
  names.reserve(tasks_on.size());
  for (const auto& [name, tasks] : tasks_on) names.push_back(name);
  std::ranges::sort(names, {}, rank_of_track);

  // Viewers drop a task that partly overlaps another, as those of two callers may.
  std::vector<Track> tracks;
  for (const std::string& name : names) {
    const std::size_t first = tracks.size();
    std::ranges::stable_sort(tasks_on[name], {}, [](const Node* task) { return *task->started; });
    for (const Node* task : tasks_on[name]) {
      std::size_t row = first;
      while (row < tracks.size() && *tracks[row].tasks.back()->ended > *task->started) ++row;
      if (row == tracks.size()) {
        tracks.push_back(
            {row == first ? name : name + " (" + std::to_string(row - first + 1) + ')', {}});
      }
      tracks[row].tasks.push_back(task);
    }
  }
  return tracks;
}

Path Timeline::longest_path(const std::function<bool(const Edge&)>& counts) const {
  struct Best {
    Duration finish{};
    const Node* before = nullptr;
  };
  std::vector<Best> best(nodes().size());
  Path path;
  const Node* last = nullptr;
  for (const Node* node : order_) {
    Best& own = best[index_of(node->number)];
    for (const Edge& edge : node->edges) {
      const Duration finish = best[index_of(edge.from)].finish;
      if (finish > own.finish && counts(edge)) own = {finish, &(*this)[edge.from]};
    }
    if (has_worked(*node)) own.finish += node->duration();
    if (own.finish > path.length) std::tie(path.length, last) = std::tie(own.finish, node);
  }
  for (; last != nullptr; last = best[index_of(last->number)].before) path.tasks.push_back(last);
  std::ranges::reverse(path.tasks);
  return path;
}

}  // namespace clweave::inspect
