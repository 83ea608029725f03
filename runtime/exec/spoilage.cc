#include "runtime/exec/spoilage.h"

namespace clweave::exec {
namespace {

void spoil(BufferRecord& buffer, graph::ByteRange bytes, const Cause& cause) {
  buffer.spoiled.update(bytes, [&](Cause& old) { old = first_of(old, cause); });
}

}  // namespace

void Spoilage::enlist(const std::shared_ptr<BufferRecord>& buffer) {
  if (buffers_.size() == buffers_.capacity()) {
    std::erase_if(buffers_, [](const auto& listed) { return listed.expired(); });
    buffers_.reserve(2 * buffers_.size());
  }
  buffers_.push_back(buffer);
}

Cause Spoilage::cause_of_inputs(const Task& task) {
  Cause first;
  for (const Use& use : task.uses) {
    if (!reads(use.mode)) continue;
    use.buffer->spoiled.for_each(use.bytes, [&](graph::ByteRange /*run*/, const Cause& cause) {
      first = first_of(first, cause);
    });
  }
  return first;
}

void Spoilage::mark_outputs(const Task& task, const Cause& cause) {
  exists_ = exists_ || cause;
  for (const Use& use : task.uses) {
    if (use.mode == AccessMode::overwrite) {
      use.buffer->spoiled.update(use.bytes, [&](Cause& old) { old = cause; });
    } else if (cause && writes(use.mode)) {
      spoil(*use.buffer, use.bytes, cause);
    }
  }
}

void Spoilage::spread(const EventPool::Fault& fault) {
  exists_ = true;
  for (const auto& listed : buffers_) {
    const auto buffer = listed.lock();
    if (!buffer) continue;
    buffer->accesses.for_each_writer({0, buffer->bytes}, [&](graph::ByteRange run, TaskId writer) {
      if (writer.stamp.sequence > fault.last_good[writer.stamp.lane]) {
        spoil(*buffer, run, fault.cause);
      }
    });
  }
}

}  // namespace clweave::exec
