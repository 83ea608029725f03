#include "runtime/opencl/event.h"

#include <algorithm>
#include <memory>
#include <thread>
#include <utility>

#include "runtime/opencl/precise_sleep.h"

namespace clweave::opencl {
namespace {

constexpr std::chrono::microseconds kLongestSpin(100);
constexpr std::chrono::microseconds kLongestNap(1000);
// Naps grow with the wait, so that oversleeping adds at most this fraction to it.
constexpr int kNapsPerWait = 32;

// A callback would not spare the core: NVIDIA's driver spins on a thread of its own to deliver it.
void poll_until_finished(cl_event event) {
  const auto start = std::chrono::steady_clock::now();
  const auto waited = [&] { return std::chrono::steady_clock::now() - start; };
  while (waited() < kLongestSpin) {
    if (status_of(event) <= CL_COMPLETE) return;
  }
  const PreciseSleep precise;
  while (status_of(event) > CL_COMPLETE) {
    std::this_thread::sleep_for(pause_after(waited()));
  }
}

}  // namespace

cl_int status_of(cl_event event) {
  if (event == nullptr) return CL_INVALID_EVENT;
  cl_int status = CL_COMPLETE;
  const cl_int result =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return result == CL_SUCCESS ? status : result;
}

void wait_for(cl_event event, const Quirks& quirks) {
  if (event == nullptr) return;
  if (!quirks.waits_asleep) poll_until_finished(event);
  clWaitForEvents(1, &event);  // A failure shows in the event's status.
}

std::chrono::nanoseconds pause_after(std::chrono::nanoseconds waited) {
  if (waited < kLongestSpin) return {};
  return std::min<std::chrono::nanoseconds>(waited / kNapsPerWait, kLongestNap);
}

void call_when_complete(cl_event event, std::function<void()> action) {
  using Action = std::function<void()>;
  const auto call = [](cl_event /*event*/, cl_int /*status*/, void* data) {
    (*std::unique_ptr<Action>(static_cast<Action*>(data)))();
  };
  auto* data = new Action(std::move(action));
  if (clSetEventCallback(event, CL_COMPLETE, call, data) != CL_SUCCESS) delete data;
}

Event share_foreign(cl_event event) {
  auto* queue = info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  if (queue != nullptr && status_of(event) > CL_COMPLETE) check(clFlush(queue), "clFlush");
  return Event(event, /*retainObject=*/true);
}

Event create_user_event(cl_context context) {
  return create<Event>("clCreateUserEvent", clCreateUserEvent, context);
}

void finish_user_event(const Event& event, bool has_failed) {
  clSetUserEventStatus(event(),
                       has_failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE);
}

std::array<std::optional<std::chrono::nanoseconds>, 4> times_of(cl_event event) {
  const auto read = [&](cl_profiling_info what) -> std::optional<std::chrono::nanoseconds> {
    cl_ulong time = 0;
    const cl_int status = clGetEventProfilingInfo(event, what, sizeof time, &time, nullptr);
    if (status != CL_SUCCESS || time == 0) return std::nullopt;
    return std::chrono::nanoseconds(time);
  };
  auto start = read(CL_PROFILING_COMMAND_START);
  auto end = read(CL_PROFILING_COMMAND_END);
  if (!start || end < start) start = end = std::nullopt;
  auto submitted = read(CL_PROFILING_COMMAND_SUBMIT);
  auto queued = read(CL_PROFILING_COMMAND_QUEUED);
  if (start && queued > start) queued.reset();
  if (submitted < queued || (start && submitted > start)) submitted.reset();
  return {queued, submitted, start, end};
}

}  // namespace clweave::opencl
