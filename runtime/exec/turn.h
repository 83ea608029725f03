#pragma once

#include <clweave/counters.h>

#include <utility>
#include <vector>

#include "runtime/opencl/event.h"
#include "runtime/opencl/memory.h"
#include "runtime/opencl/queue.h"

namespace clweave::exec {

/// A task's place on a queue. Its commands run in order, after its waits; the last has its event.
class Turn {
 public:
  Turn(bool in_order, Counters& counters) : in_order_(in_order), counters_(counters) {}

  /// See `opencl::Enqueue`.
  void set_marker_buffer(cl_mem buffer) { marker_buffer_ = buffer; }
  void begin(cl_command_queue queue, bool signals) {
    queue_ = queue;
    signals_ = signals;
  }

  void wait_for(opencl::Event event) {
    if (event() == nullptr) return;
    waits_.push_back(event());
    retained_.push_back(std::move(event));
  }

  /// Each calls `command(const opencl::Enqueue&)`.
  template <class Command>
  void first(Command&& command) {
    opencl::Event event;
    enqueue(command, in_order_ ? nullptr : &event());
    wait_for(std::move(event));
  }
  template <class Command>
  void last(Command&& command) {
    enqueue(command, signals_ ? &event_() : nullptr);
  }

  /// Gives up the task's event, if it signals.
  opencl::Event take_event() { return std::move(event_); }

  void forget_waits() {
    waits_.clear();
    retained_.clear();
  }

 private:
  opencl::Enqueue enqueue_with(cl_event* event) { return {queue_, waits_, event, marker_buffer_}; }

  template <class Command>
  void enqueue(Command& command, cl_event* event) {
    command(enqueue_with(event));
    if (event != nullptr) ++counters_.events;
    if (waits_.empty()) return;
    counters_.waits += waits_.size();
    forget_waits();
  }

  bool in_order_;
  Counters& counters_;
  cl_command_queue queue_ = nullptr;
  bool signals_ = false;
  std::vector<cl_event> waits_;
  std::vector<opencl::Event> retained_;  // The retire thread may release its own reference.
  opencl::Event event_;
  cl_mem marker_buffer_ = nullptr;
};

}  // namespace clweave::exec
