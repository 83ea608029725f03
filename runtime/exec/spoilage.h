#pragma once

#include <memory>
#include <vector>

#include "runtime/exec/buffer_record.h"
#include "runtime/exec/event_pool.h"
#include "runtime/exec/failure.h"
#include "runtime/exec/task.h"

namespace clweave::exec {

/// Tracks which bytes a failure has made meaningless. Needs the executor's lock.
class Spoilage {
 public:
  /// A fault on the device can reach any buffer, so all are listed.
  void enlist(const std::shared_ptr<BufferRecord>& buffer);

  /// Until something has failed, no byte is spoiled and tasks need not ask.
  [[nodiscard]] bool exists() const { return exists_; }
  /// The first cause among the bytes that the task reads, or null.
  static Cause cause_of_inputs(const Task& task);
  /// Records how the task ended. Success makes the bytes that it overwrites good.
  void mark_outputs(const Task& task, const Cause& cause);
  /// Spoils whatever was last written by a task that the fault may have reached.
  void spread(const EventPool::Fault& fault);

 private:
  std::vector<std::weak_ptr<BufferRecord>> buffers_;
  bool exists_ = false;
};

}  // namespace clweave::exec
