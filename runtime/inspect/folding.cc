#include "runtime/inspect/folding.h"

#include <cctype>
#include <map>
#include <string>
#include <tuple>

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

std::string without_numbers(const std::string& name) {
  std::string rest;
  bool is_in_number = false;
  for (const char c : name) {
    const bool is_digit = std::isdigit(static_cast<unsigned char>(c)) != 0;
    if (!is_digit || !is_in_number) rest += is_digit ? '*' : c;
    is_in_number = is_digit;
  }
  return rest;
}

std::vector<Fold> fold_repeats(const Timeline& timeline) {
  if (timeline.nodes().size() <= kReadableBoxes) {
    return fold_by(timeline, [](const Node& task) { return task.number; });
  }
  // The number in a kernel's name tells it from others, while a transfer is named after its buffer.
  const auto name_for = [](const Node& task) {
    return task.kind == TracedTask::Kind::kernel ? task.name : without_numbers(task.name);
  };
  std::vector<Fold> folds =
      fold_by(timeline, [](const Node& task) { return std::pair(task.name, task.buffers); });
  if (folds.size() <= kReadableBoxes) return folds;
  folds = fold_by(timeline, [&](const Node& task) {
    return std::pair(name_for(task), without_numbers(task.buffers));
  });
  return folds.size() <= kReadableBoxes ? folds : fold_by(timeline, name_for);
}

}  // namespace clweave::inspect
