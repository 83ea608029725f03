#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/exec/buffer_record.h"
#include "runtime/exec/task.h"

namespace clweave::exec {

/// Lets a held task submit others at its own place in the order, as a loop on device data must.
/// They use shadows of its contents: the same storage, with a history of their own. Needs the
/// executor's lock.
class Nest {
 public:
  /// The task's storage is bound, and all that it follows has finished.
  /// `lodgers` has the copy for each buffer that is spread.
  Nest(const Task& task, std::uint64_t number,
       std::span<const std::pair<const Contents*, const Contents*>> lodgers);

  /// Puts the shadows into their buffers, or takes them out again, and likewise `latest_held` and
  /// the task's number.
  void swap(std::uint64_t& executors_latest_held, std::uint64_t& executors_loop);
  /// Gives the task's outputs the spoilage that their shadows have.
  void hand_back(const Task& task) const;

  template <class Visit>
  void for_each_shadow(Visit visit) const {
    for (const Shadow& shadow : shadows_) visit(*shadow.contents);
  }

  /// What the next round needs on the host. Null after the last.
  std::shared_ptr<BufferRecord> awaited;
  /// As the executor's, for the tasks inside.
  std::uint64_t latest_held = 0;

 private:
  struct Shadow {
    BufferRecord* buffer;
    std::shared_ptr<Contents> contents;
    bool is_fixed = true;
  };

  std::uint64_t number_;
  std::vector<Shadow> shadows_;
  std::vector<Contents*> shadow_of_use_;
};

}  // namespace clweave::exec
