#include "runtime/plan/bundles.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_map>
#include <utility>

namespace clweave::plan {
namespace {

template <class T>
void unite(std::vector<T>& into, const std::vector<T>& more) {
  if (std::ranges::includes(into, more)) return;
  std::vector<T> all;
  std::ranges::set_union(into, more, std::back_inserter(all));
  into = std::move(all);
}

struct Strand {
  Duration time{};
  BundleInputs inputs;
};

// The tasks of consecutive levels that one launch could run, were there no limit on its arguments.
struct Phase {
  std::size_t first_level;
  Nodes tasks = {};
  Duration longest_strand{};
  Duration total{};
};

// Goes through the graph level by level. A level joins the phase before it if running it there
// takes no longer than another launch would. Every edge leads to a phase with a later first level,
// so there is no cycle.
class Bundler {
 public:
  Bundler(const Dag& dag, std::span<const BundleCandidate> tasks,
          std::span<const BundleKernel> kernels, std::size_t compute_units)
      : dag_(dag),
        tasks_(tasks),
        kernels_(kernels),
        compute_units_(compute_units),
        phase_of_(dag.size()),
        sets_(dag.size()),
        strands_(dag.size()) {}

  std::vector<Bundle> run() {
    std::map<Class, std::size_t> open_phases;
    const std::vector<std::map<Class, Nodes>> levels = find_levels();
    for (std::size_t level = 0; level < levels.size(); ++level) {
      for (const auto& [kind, members] : levels[level]) {
        const auto open = open_phases.find(kind);
        if (kind.first && open != open_phases.end() && extend(open->second, members)) continue;
        open_phases[kind] = phases_.size();
        begin_phase(level, members);
      }
    }
    std::vector<Bundle> bundles;
    for (Phase& phase : phases_) pack(phase, bundles);
    return bundles;
  }

 private:
  // The kernel, and the latest host task among the ancestors.
  using Class = std::pair<std::optional<std::uint32_t>, Node>;

  [[nodiscard]] std::vector<std::map<Class, Nodes>> find_levels() const {
    std::vector<std::map<Class, Nodes>> levels;
    std::vector<std::size_t> level_of(dag_.size());
    Nodes after_host(dag_.size());
    for (Node task = 0; task < dag_.size(); ++task) {
      for (const Node earlier : dag_.predecessors(task)) {
        level_of[task] = std::max(level_of[task], level_of[earlier] + 1);
        after_host[task] = std::max(
            after_host[task], tasks_[earlier].runs_on_host ? earlier + 1 : after_host[earlier]);
      }
      levels.resize(std::max(levels.size(), level_of[task] + 1));
      levels[level_of[task]][{tasks_[task].kernel, after_host[task]}].push_back(task);
    }
    return levels;
  }

  [[nodiscard]] Duration time_of(Node task) const {
    return tasks_[task].in_one_group.value_or(Duration());
  }
  [[nodiscard]] Duration finish_time(Duration longest, Duration total) const {
    return std::max<Duration>(longest, total / compute_units_);
  }

  void enter(std::size_t index, Node task) {
    Phase& phase = phases_[index];
    phase_of_[task] = index;
    phase.tasks.push_back(task);
    phase.total += time_of(task);
  }

  void begin_phase(std::size_t level, const Nodes& members) {
    Phase& phase = phases_.emplace_back(Phase{level});
    for (const Node task : members) {
      enter(phases_.size() - 1, task);
      strands_[task] = {time_of(task), tasks_[task].inputs};
      phase.longest_strand = std::max(phase.longest_strand, time_of(task));
    }
  }

  // The pairs of a member and a strand that it must join. Nothing if one cannot be in the phase.
  std::optional<std::vector<std::pair<Node, Node>>> find_links(std::size_t index,
                                                               const Nodes& members) {
    std::vector<std::pair<Node, Node>> links;
    for (const Node task : members) {
      links.emplace_back(task, task);
      for (const Node earlier : dag_.predecessors(task)) {
        if (phase_of_[earlier] != index) {
          if (phases_[phase_of_[earlier]].first_level >= phases_[index].first_level) return {};
        } else if (tasks_[task].in_one_group && tasks_[earlier].in_one_group) {
          links.emplace_back(task, sets_.find_set(earlier));
        } else {
          return {};
        }
      }
    }
    return links;
  }

  bool extend(std::size_t index, const Nodes& members) {
    const auto links = find_links(index, members);
    if (!links) return false;
    Phase& phase = phases_[index];
    Duration longest_member{};
    Duration added{};
    for (const Node task : members) {
      strands_[task] = {time_of(task), tasks_[task].inputs};
      longest_member = std::max(longest_member, time_of(task));
      added += time_of(task);
    }

    // A trial on sets of its own, as a union cannot be undone.
    std::unordered_map<Node, std::size_t> numbers;
    for (const auto& [task, strand] : *links) numbers.try_emplace(strand, numbers.size());
    boost::disjoint_sets_with_storage<> trial(numbers.size());
    for (const auto& [task, strand] : *links) trial.union_set(numbers[task], numbers[strand]);
    std::vector<Strand> merged(numbers.size());
    Duration longest = phase.longest_strand;
    for (const auto& [strand, number] : numbers) {
      Strand& into = merged[trial.find_set(number)];
      into.time += strands_[strand].time;
      into.inputs.add(strands_[strand].inputs);
      longest = std::max(longest, into.time);
      if (!kernels_[*tasks_[members[0]].kernel].takes(into.inputs)) return false;
    }
    if (finish_time(longest, phase.total + added) > finish_time(phase.longest_strand, phase.total) +
                                                        kLaunchCost +
                                                        finish_time(longest_member, added)) {
      return false;
    }

    for (const auto& [task, strand] : *links) sets_.union_set(task, strand);
    for (const Node task : members) {
      enter(index, task);
      strands_[sets_.find_set(task)] = merged[trial.find_set(numbers[task])];
    }
    phase.longest_strand = longest;
    return true;
  }

  void pack(Phase& phase, std::vector<Bundle>& bundles) {
    std::ranges::sort(phase.tasks);
    const std::optional<std::uint32_t> kernel = tasks_[phase.tasks[0]].kernel;
    std::unordered_map<Node, std::pair<std::size_t, std::size_t>> places;  // Bundle and strand.
    BundleInputs inputs;
    for (const Node task : phase.tasks) {
      const Node strand = sets_.find_set(task);
      if (!places.contains(strand)) {
        inputs.add(strands_[strand].inputs);
        if (places.empty() || !kernel || !kernels_[*kernel].takes(inputs)) {
          bundles.emplace_back();
          inputs = strands_[strand].inputs;
        }
        places[strand] = {bundles.size() - 1, bundles.back().size()};
        bundles.back().emplace_back();
      }
      const auto [bundle, place] = places[strand];
      bundles[bundle][place].push_back(task);
    }
  }

  const Dag& dag_;
  std::span<const BundleCandidate> tasks_;
  std::span<const BundleKernel> kernels_;
  std::size_t compute_units_;
  std::vector<Phase> phases_;
  std::vector<std::size_t> phase_of_;
  boost::disjoint_sets_with_storage<> sets_;
  std::vector<Strand> strands_;  // By the task that stands for its set.
};

}  // namespace

void BundleInputs::add(const BundleInputs& more) {
  unite(buffers, more.buffers);
  unite(live_words, more.live_words);
}

std::vector<Bundle> find_bundles(const Dag& dag, std::span<const BundleCandidate> tasks,
                                 std::span<const BundleKernel> kernels, std::size_t compute_units) {
  return Bundler(dag, tasks, kernels, compute_units).run();
}

}  // namespace clweave::plan
