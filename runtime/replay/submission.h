#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/exec/series.h"
#include "runtime/replay/run.h"
#include "runtime/replay/schedule.h"
#include "runtime/replay/trial.h"

namespace clweave::replay {

/// One replay by one schedule. All that can be refused is checked before anything is submitted.
class Submission {
 public:
  /// Throws if a call refuses the run's arguments.
  Submission(api::State& state, const std::shared_ptr<const Schedule>& schedule, Run& run);

  /// False if a bundle cannot take them.
  [[nodiscard]] bool is_ready() const { return is_ready_; }
  /// Both may be null.
  void submit(exec::Nest* nest, Trial* trial);

 private:
  // What a step that is not fixed has become: a launch, or tasks in the batch, or nothing.
  struct Prepared {
    std::optional<std::uint32_t> launch;
    std::size_t end_in_batch;
  };

  /// The device can start while such launches are still to be made.
  [[nodiscard]] bool is_deferred(const Step& step) const {
    return step.is_certain && has_plain_slots_;
  }
  void check_fits(const Step& step, const exec::Task& task) const;
  bool prepare(const Step& step);
  void add_launch(exec::Series& series, const Step& step, exec::Task& task, Trial* survey);
  exec::Round unfused(const Step& step);
  void add_stopwatch(exec::Series& series, std::shared_ptr<exec::Timing> timing);

  api::State& state_;
  const std::shared_ptr<const Schedule>& schedule_;
  Run& run_;
  bool has_plain_slots_;
  LaunchList launches_;
  std::optional<api::Batch> batch_;
  boost::container::small_vector<Prepared, 8> prepared_;
  bool is_ready_ = true;
  std::shared_ptr<const Run> kept_run_;
};

}  // namespace clweave::replay
