#pragma once

#include <boost/container/small_vector.hpp>

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/exec/executor.h"
#include "runtime/plan/chain_cover.h"

namespace clweave::exec {

/// Submits the tasks of one replay with no other call in between. It holds the executor's lock.
class Series {
 public:
  /// Given a nest, the tasks go inside it.
  Series(Executor& executor, Nest* nest);
  ~Series();
  Series(const Series&) = delete;
  Series& operator=(const Series&) = delete;

  /// Holds for the tasks until the next call.
  void follow(const plan::Guide& guide);
  /// Whether the next task's inputs could turn out to be spoiled.
  [[nodiscard]] bool may_meet_spoilage() const {
    return executor_.has_failed_ || executor_.held_.size() != 0;
  }
  /// If any input of a fused launch is spoiled, `unfused` runs in its place, so that only what
  /// depends on that input is skipped. The history calls it `label`.
  void add(Task& task, const std::string* label = nullptr, std::shared_ptr<Timing> timing = nullptr,
           Round unfused = nullptr);
  /// Notes the time at which `inputs` could start. That task does not run, and nothing follows it.
  void add_stopwatch(Task& inputs, std::shared_ptr<Timing> timing);

 private:
  void place(Task& task, const plan::Guide* guide, std::shared_ptr<Timing> timing, Round unfused);

  Executor& executor_;
  std::unique_lock<std::mutex> lock_;
  Nest* nest_;
  const plan::Guide* guide_ = nullptr;
  boost::container::small_vector<std::optional<plan::LaneId>, 64> lane_of_chain_;
  plan::LaneSet reserved_;
};

}  // namespace clweave::exec
