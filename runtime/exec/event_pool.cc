#include "runtime/exec/event_pool.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

namespace clweave::exec {
namespace {

constexpr std::size_t kUsualBatch = 1024;
// Light tasks get this much on top of twice their share, for the whims of the scheduler.
constexpr std::chrono::milliseconds kGrace(2);

}  // namespace

EventPool::EventPool(std::size_t lanes, const opencl::Quirks& quirks) : quirks_(quirks) {
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    lanes_.push_back({std::pmr::deque<Record>(memory_.resource())});
  }
  batch_.reserve(kUsualBatch);
  samples_.reserve(kUsualBatch);
}

void EventPool::add(plan::Stamp stamp, opencl::Event event, Watch watch) {
  const std::scoped_lock lock(mutex_);
  lanes_[stamp.lane].records.push_back({stamp, std::move(event), std::move(watch)});
  if (stamp.lane >= lanes_in_use_) lanes_in_use_ = stamp.lane + 1;
}

EventPool::Record& EventPool::record_for(Lane& lane, plan::Sequence sequence) {
  return *std::ranges::partition_point(
      lane.records, [&](const Record& record) { return record.stamp.sequence < sequence; });
}

opencl::Event EventPool::find(plan::Stamp stamp) {
  const std::scoped_lock lock(mutex_);
  Lane& lane = lanes_[stamp.lane];
  return stamp.sequence <= lane.finished ? opencl::Event() : record_for(lane, stamp.sequence).event;
}

bool EventPool::notify(plan::Stamp stamp, Watch::Callback callback) {
  std::unique_lock lock(mutex_);
  Lane& lane = lanes_[stamp.lane];
  if (stamp.sequence <= lane.finished) return false;
  Record& record = record_for(lane, stamp.sequence);
  record.watch.on_finished.push_back(std::move(callback));
  if (std::exchange(record.watch.is_urgent, true)) return true;
  ++waiters_;
  const opencl::Event event = record.event;
  lock.unlock();
  hurry(event);
  return true;
}

void EventPool::notify(ForeignWait wait) {
  std::unique_lock lock(mutex_);
  foreign_.push_back(std::move(wait));
  ++waiters_;
  lock.unlock();
  last_waiter_activity_ = Clock::now();
  alarm_->ring();
}

void EventPool::hurry(const opencl::Event& event) {
  last_waiter_activity_ = Clock::now();
  if (quirks_.waits_asleep && event() != nullptr) {
    opencl::call_when_complete(event(), [alarm = alarm_] { alarm->ring(); });
  } else {
    alarm_->ring();
  }
}

void EventPool::remove_waiter() {
  last_waiter_activity_ = Clock::now();
  --waiters_;
}

void EventPool::give_up_foreign() {
  const std::scoped_lock retiring(retire_mutex_);
  retire_foreign(true);
}

void EventPool::retire_foreign(bool gives_up) {
  std::unique_lock lock(mutex_);
  if (foreign_.empty()) return;
  auto waiting = std::exchange(foreign_, {});
  lock.unlock();
  std::erase_if(waiting, [&](const auto& waiter) {
    if (!(gives_up && waiter.is_cancellable) && opencl::status_of(waiter.event()) > CL_COMPLETE)
      return false;
    remove_waiter();
    waiter.callback(nullptr);
    return true;
  });
  lock.lock();
  std::ranges::move(waiting, std::back_inserter(foreign_));
}

void EventPool::wait_for(plan::Stamp stamp) { opencl::wait_for(find(stamp)(), quirks_); }

void EventPool::retire() {
  const std::scoped_lock retiring(retire_mutex_);
  if (has_waiters()) retire_foreign(false);
  collect_finished();
  if (batch_.empty()) return;
  // Some drivers let the dependant of a failed command succeed. Its cause may be on a lane that was
  // polled earlier, so look again before calling a result good.
  const auto has_result = [](const Record& record) { return !record.watch.on_finished.empty(); };
  if (std::ranges::any_of(batch_, has_result)) collect_finished();
  deliver_batch();
  batch_.clear();
}

void EventPool::collect_finished() {
  for (std::size_t lane = 0; lane < lanes_in_use_; ++lane) {
    while (collect_front(lanes_[lane])) {
    }
  }
}

bool EventPool::collect_front(Lane& lane) {
  std::unique_lock lock(mutex_);
  if (lane.records.empty()) return false;
  Record& record = lane.records.front();  // Stays put, as only this thread removes records.
  const bool is_condemned = record.cause != nullptr;
  lock.unlock();

  const cl_int status = opencl::status_of(record.event());
  if (status > CL_COMPLETE) {
    watch_deadline(record);
    return false;
  }
  if (status < CL_COMPLETE && !is_condemned) raise_fault(status);
  if (record.watch.syncs_memory) opencl::wait_for(record.event(), quirks_);  // A status does not.

  lock.lock();
  lane.finished = record.stamp.sequence;
  batch_.push_back(std::move(record));
  lane.records.pop_front();
  return true;
}

// A kernel that was light can turn heavy with its data. Its run of tasks then overstays.
void EventPool::watch_deadline(Record& record) {
  if (record.watch.light_run == 0) return;
  const auto now = Clock::now();
  if (!record.deadline) {
    record.deadline = now + kGrace + 2 * plan::kLightBelow * record.watch.light_run;
  } else if (now > *record.deadline) {
    record.watch.light_run = 0;
    const std::scoped_lock lock(mutex_);
    ++surprises_;
    has_news_ = true;
  }
}

void EventPool::deliver_batch() {
  const Cause current_fault = fault();
  for (Record& record : batch_) {
    Watch& watch = record.watch;
    if (watch.is_urgent) remove_waiter();
    for (const auto& callback : watch.on_finished) callback(first_of(record.cause, current_fault));
    if (watch.sample.kernel || watch.timing || watch.traced.number != 0) deliver_times(record);
  }

  const std::scoped_lock lock(mutex_);
  for (Record& record : batch_) lanes_[record.stamp.lane].reported = record.stamp.sequence;
  has_news_ = true;
}

void EventPool::deliver_times(Record& record) {
  Watch& watch = record.watch;
  const Traced& traced = watch.traced;
  const bool is_native = traced.opening() != nullptr;
  auto [queued, submitted, start, end] =
      opencl::times_of(is_native ? traced.opening() : record.event());
  if (is_native) start = std::exchange(end, opencl::times_of(traced.closing()).back());

  const std::scoped_lock lock(mutex_);
  if (traced.number != 0) reports_.push_back({traced.number, {queued, submitted, start, end}});
  if (!start || !end) return;
  if (watch.timing) std::tie(watch.timing->start, watch.timing->end) = std::pair(*start, *end);
  watch.sample.duration = *end - *start;
  if (watch.sample.kernel) samples_.push_back(std::move(watch.sample));
}

void EventPool::take_news(News& news) {
  const std::scoped_lock lock(mutex_);
  has_news_ = false;
  news.finished.clear();
  for (plan::LaneId lane = 0; lane < lanes_in_use_; ++lane) {
    news.finished.push_back({lane, lanes_[lane].reported});
  }
  news.samples.swap(samples_);
  news.reports.swap(reports_);
  news.surprises = surprises_;
  news.has_fault = fault_.cause != nullptr;
}

void EventPool::raise_fault(cl_int status) {
  const std::scoped_lock lock(mutex_);
  if (fault_.cause) return;
  fault_.cause = attempt([&] { opencl::fail(status, "a command on the device"); });
  for (const Lane& lane : lanes_) fault_.last_good.push_back(lane.reported);
  has_news_ = true;
}

Cause EventPool::fault() {
  const std::scoped_lock lock(mutex_);
  return fault_.cause;
}

EventPool::Fault EventPool::take_fault() {
  const std::scoped_lock lock(retire_mutex_, mutex_);
  for (Lane& lane : lanes_) {
    for (Record& record : lane.records) record.cause = first_of(record.cause, fault_.cause);
  }
  return std::exchange(fault_, {});
}

}  // namespace clweave::exec
