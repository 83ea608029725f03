#include "runtime/inspect/chrome_trace.h"

#include <nlohmann/json.hpp>

#include <ostream>
#include <string>
#include <vector>

#include "runtime/inspect/report.h"
#include "runtime/inspect/text.h"

namespace clweave::inspect {
namespace {

using Json = nlohmann::json;

double microseconds(Duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

Json json_of(const TracedTask::Time& time) {
  return time ? Json(microseconds(time->time_since_epoch())) : Json();
}

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

Json details_of(const Node& task) {
  Json details{{"task", task.number}, {"state", name_of(task.state)}};
  std::string missing;
  for (const auto& [name, time] :
       {std::pair("called", task.called), std::pair("queued", task.queued),
        std::pair("submitted", task.submitted), std::pair("started", task.started),
        std::pair("ended", task.ended)}) {
    details[name] = json_of(time);
    if (!time) missing.append(missing.empty() ? "" : ", ").append(name);
  }
  if (!missing.empty()) details["missing"] = missing;
  if (!task.buffers.empty()) details["buffers"] = task.buffers;
  if (task.device) details["device"] = *task.device;
  if (task.bytes != 0) details["bytes"] = task.bytes;
  if (!task.failure.empty()) details["failure"] = task.failure;
  if (task.is_on_critical_path) details["critical"] = true;
  return details;
}

// Events are written one by one, as a tree of them all would take a gigabyte.
class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Timeline& timeline)
      : out_(out), timeline_(timeline), track_of_(timeline.nodes().size()) {
    const Json about{{"report", report_of(timeline)}, {"clock", "std::chrono::steady_clock"}};
    out << R"({"displayTimeUnit":"ns","otherData":)" << json_text(about) << R"(,"traceEvents":[)";
    add(0, {{"ph", "M"},
            {"name", "process_name"},
            {"args", {{"name", tally(timeline.record().devices, ", ")}}}});
    for (const Track& track : timeline.tracks()) add_track(track);
    add_tasks_without_times();
    for (const Node& task : timeline.nodes()) add_arrows_to(task);
    out << "\n]}\n";
  }

 private:
  void add(std::size_t track, Json event) {
    event["pid"] = 1;
    event["tid"] = track;
    out_ << std::exchange(separator_, ",\n") << json_text(event);
  }

  std::size_t open_track(const std::string& name) {
    const std::size_t id =
        ++track_count_ + 1;  // The process's own number would be its main thread.
    add(id, {{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", name}}}});
    add(id, {{"ph", "M"}, {"name", "thread_sort_index"}, {"args", {{"sort_index", id}}}});
    return id;
  }

  void add_task(std::size_t track, const Node& task, Json event) {
    event["name"] = task.name;
    event["cat"] = name_of(task.kind);
    event["args"] = details_of(task);
    add(track, std::move(event));
  }

  void add_track(const Track& track) {
    const std::size_t id = open_track(track.name);
    for (const Node* task : track.tasks) {
      track_of_[timeline_.index_of(task->number)] = id;
      add_task(
          id, *task,
          {{"ph", "X"}, {"ts", json_of(task->started)}, {"dur", microseconds(task->duration())}});
    }
  }

  void add_tasks_without_times() {
    std::size_t id = 0;
    for (const Node& task : timeline_.nodes()) {
      if (has_run(task)) continue;
      if (id == 0) id = open_track("no times");
      add_task(id, task, {{"ph", "i"}, {"s", "t"}, {"ts", json_of(task.called)}});
    }
  }

  // An arrow's end belongs to the task that runs at its time.
  void add_arrow_end(const char* phase, const Node& task) {
    add(track_of_[timeline_.index_of(task.number)], {{"ph", phase},
                                                     {"bp", "e"},
                                                     {"cat", "dependency"},
                                                     {"name", "dependency"},
                                                     {"id", arrow_count_},
                                                     {"ts", json_of(middle_of(task))}});
  }

  static Clock::time_point middle_of(const Node& task) {
    return *task.started + task.duration() / 2;
  }

  void add_arrows_to(const Node& task) {
    for (const std::uint64_t number : task.follows) {
      const Node& earlier = timeline_[number];
      if (!has_run(task) || !has_worked(earlier)) continue;
      ++arrow_count_;
      add_arrow_end("s", earlier);
      add_arrow_end("f", task);
    }
  }

  std::ostream& out_;
  const Timeline& timeline_;
  std::vector<std::size_t> track_of_;
  const char* separator_ = "\n";
  std::size_t track_count_ = 0;
  std::size_t arrow_count_ = 0;
};

}  // namespace

void write_chrome_trace(std::ostream& out, const Timeline& timeline) { TraceWriter(out, timeline); }

}  // namespace clweave::inspect
