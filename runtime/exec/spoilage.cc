#include "runtime/exec/spoilage.h"

#include <algorithm>

namespace clweave::exec {
namespace {

void spoil(Contents& contents, graph::ByteRange bytes, const Cause& cause) {
  if (!contents.spoiled) {
    contents.spoiled = std::make_unique<graph::IntervalMap<Cause>>(contents.layout.bytes);
  }
  contents.spoiled->update(bytes, [&](Cause& old) { old = first_of(old, cause); });
}

}  // namespace

Cause cause_of_inputs(const Task& task) {
  Cause first;
  for (const Use& use : task.uses) {
    if (!use.contents->spoiled || !reads(use.mode) || use.ignores_spoilage) continue;
    use.contents->spoiled->for_each(use.bytes, [&](graph::ByteRange /*run*/, const Cause& cause) {
      first = first_of(first, cause);
    });
  }
  return first;
}

void mark_outputs(const Task& task, const Cause& cause) {
  for (const Use& use : task.uses) {
    if (use.mode == AccessMode::overwrite && use.contents->spoiled) {
      use.contents->spoiled->update(use.bytes, [](Cause& old) { old = nullptr; });
    }
    if (cause && writes(use.mode)) spoil(*use.contents, use.bytes, cause);
  }
}

void spread_fault(const EventPool::Fault& fault, const HeldTasks& held, Contents& contents) {
  if (contents.layout.bytes == 0) return;
  const auto is_lost = [&](plan::Stamp task) { return task.sequence > fault.last_good[task.lane]; };
  contents.accesses.for_each_writer(contents.all(), [&](graph::ByteRange run, TaskId writer) {
    if (writer.was_held() ? std::ranges::any_of(held.stamps_of(writer.number), is_lost)
                          : is_lost(writer.stamp)) {
      spoil(contents, run, fault.cause);
    }
  });
}

}  // namespace clweave::exec
