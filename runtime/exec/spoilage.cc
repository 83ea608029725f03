#include "runtime/exec/spoilage.h"

#include <algorithm>

#include "runtime/exec/spread.h"

namespace clweave::exec {
namespace {

void spoil(Contents& contents, graph::ByteRange bytes, const Cause& cause) {
  if (!contents.spoiled) {
    contents.spoiled = std::make_unique<graph::IntervalMap<Cause>>(contents.all().end);
  }
  contents.spoiled->update(bytes, [&](Cause& old) { old = first_of(old, cause); });
}

void make_good(Contents& contents, graph::ByteRange bytes) {
  if (contents.spoiled) contents.spoiled->update(bytes, [](Cause& old) { old = nullptr; });
}

}  // namespace

Cause cause_of(const Contents& contents, graph::ByteRange bytes) {
  Cause first;
  if (!contents.spoiled) return first;
  contents.spoiled->for_each(
      bytes, [&](graph::ByteRange /*run*/, const Cause& cause) { first = first_of(first, cause); });
  return first;
}

Cause cause_of_inputs(const Task& task) {
  Cause first;
  for (const Use& use : task.uses) {
    if (!reads(use.mode) || use.ignores_spoilage) continue;
    first = first_of(first, cause_of(*use.contents, use.bytes));
  }
  return first;
}

void mark_outputs(const Task& task, const Cause& cause) {
  // Spoilage stays with the buffer, byte for byte. A copy's own says that a move into it has
  // failed.
  const bool is_move = task.command() != nullptr && task.command()->is_move;
  for (const Use& use : task.uses) {
    if (use.mode == AccessMode::overwrite) make_good(*use.contents, use.bytes);
    if (cause && writes(use.mode) && (is_move || !use.contents->is_copy))
      spoil(*use.contents, use.bytes, cause);
  }
}

void copy_spoilage(const Contents& from, Contents& to, graph::ByteRange bytes) {
  make_good(to, bytes);
  if (!from.spoiled) return;
  from.spoiled->for_each(bytes, [&](graph::ByteRange run, const Cause& cause) {
    if (cause) spoil(to, run, cause);
  });
}

void spread_fault(const EventPool::Fault& fault, const HeldTasks& held, Contents& contents) {
  if (contents.layout.bytes == 0) return;
  if (contents.spread) {
    for (const auto& [key, copy] : contents.spread->copies)
      spread_fault(fault, held, copy.contents());
  }
  const auto is_lost = [&](plan::Stamp task) { return task.sequence > fault.last_good[task.lane]; };
  contents.accesses.for_each_writer(contents.all(), [&](graph::ByteRange run, TaskId writer) {
    if (writer.was_held() ? std::ranges::any_of(held.stamps_of(writer.number), is_lost)
                          : is_lost(writer.stamp)) {
      spoil(contents, run, fault.cause);
    }
  });
}

}  // namespace clweave::exec
