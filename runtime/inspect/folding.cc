#include "runtime/inspect/folding.h"

#include <map>
#include <string>
#include <tuple>

#include "runtime/inspect/text.h"

namespace clweave::inspect {
namespace {

constexpr std::size_t kReadableBoxes = 48;

template <class Likeness>
std::vector<Fold> fold_by(const Timeline& timeline, Likeness likeness) {
  std::vector<Fold> folds;
  std::map<std::tuple<decltype(likeness(Node())), TracedTask::Kind, TracedTask::State>, std::size_t>
      known;
  for (const Node* task : timeline.in_program_order()) {
    // A dump in mid-run should not draw a loop twice.
    const auto state =
        task->state == TracedTask::State::unfinished ? TracedTask::State::done : task->state;
    const auto [fold, is_new] =
        known.try_emplace({likeness(*task), task->kind, state}, folds.size());
    if (is_new) folds.emplace_back();
    folds[fold->second].push_back(task);
  }
  return folds;
}

}  // namespace

std::vector<Fold> fold_repeats(const Timeline& timeline) {
  if (timeline.nodes().size() <= kReadableBoxes) {
    return fold_by(timeline, [](const Node& task) { return task.number; });
  }
  std::vector<Fold> folds =
      fold_by(timeline, [](const Node& task) { return std::pair(task.name, task.buffers); });
  if (folds.size() <= kReadableBoxes) return folds;
  folds = fold_by(timeline, [&](const Node& task) {
    return std::pair(task.kind == TracedTask::Kind::kernel ? task.name : without_numbers(task.name),
                     without_numbers(task.buffers));
  });
  return folds.size() <= kReadableBoxes ? folds : fold_by(timeline, family_of);
}

}  // namespace clweave::inspect
