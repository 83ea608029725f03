#include "runtime/inspect/report.h"

#include <algorithm>
#include <array>
#include <locale>
#include <sstream>

#include "runtime/inspect/analysis.h"
#include "runtime/inspect/text.h"

namespace clweave::inspect {
namespace {

using State = TracedTask::State;

constexpr std::size_t kMostRows = 12;
constexpr std::size_t kMostRowsOfPath = 5;

// Streams count bytes, and "µs" has more of those than characters.
std::string cell(const std::string& text, std::size_t width = 10) {
  const std::size_t characters = text.size() - std::ranges::count(text, '\xB5');
  return std::string(width - std::min(characters, width - 1), ' ') + text;
}

double ratio(Duration part, Duration whole) {
  return whole == Duration() ? 1 : static_cast<double>(part.count()) / whole.count();
}

void write_shares(std::ostream& out, const TimeShares& shares) {
  using Row = std::pair<Duration, const char*>;
  const std::array<Row, 5> causes{{{shares.kernels, "kernels"},
                                   {shares.transfers, "transfers"},
                                   {shares.host_tasks, "host tasks"},
                                   {shares.launches, "launches"},
                                   {shares.stalls, "stalls"}}};
  const auto write_row = [&](Duration time, const char* what) {
    out << cell(text_of(time)) << cell(fixed(100 * ratio(time, shares.whole), 0) + '%', 7) << "  "
        << what << '\n';
  };
  const bool is_idle = shares.nothing_submitted > shares.whole / 2;
  out << (is_idle ? "\nMostly idle, and otherwise bound by " : "\nBound by ")
      << std::ranges::max(causes, {}, &Row::first).second << ". Of " << text_of(shares.whole)
      << ":\n";
  write_row(shares.kernels, "kernels ran");
  write_row(shares.transfers, "transfers, copies or fills ran");
  write_row(shares.host_tasks, "host tasks ran");
  write_row(shares.launches, "launches: work was waiting, and no task of 10 µs or more ran");
  if (shares.stalls != Duration())
    write_row(shares.stalls, "stalls: work was waiting, and nothing ran for 10 ms or more");
  write_row(shares.nothing_submitted, "nothing was submitted");
}

void write_longest_stall(std::ostream& out, const Timeline& timeline) {
  const std::vector<Stall> stalls = stalls_in(timeline);
  if (stalls.empty()) return;
  const Stall longest = std::ranges::max(stalls, {}, &Stall::length);
  out << "The longest stall, " << text_of(longest.length) << ", came before "
      << label_of(*longest.task) << ". Drivers may compile at a first launch.\n";
}

void write_devices(std::ostream& out, const Timeline& timeline, const TimeShares& shares) {
  const std::vector<std::string>& names = timeline.record().devices;
  if (names.size() == 1) return;
  out << "\nBusy:\n";
  for (std::size_t device = 0; device < names.size(); ++device) {
    Duration busy{};
    for (const Interval& stretch : busy_stretches(timeline, device)) busy += stretch.length();
    out << cell(text_of(busy)) << cell(fixed(100 * ratio(busy, shares.whole), 0) + '%', 7)
        << "  device " << device << ", " << one_line(names[device]) << '\n';
  }
}

void write_totals(std::ostream& out, std::span<const Node* const> tasks, std::size_t most) {
  const std::vector<Total> totals = totals_by_name(tasks, kMostRows);
  if (totals.size() == most + 1) ++most;
  out << cell("total") << cell("count", 7) << cell("mean") << cell("shortest") << cell("longest")
      << '\n';
  for (const Total& total : std::span(totals).first(std::min(totals.size(), most))) {
    out << cell(text_of(total.time)) << cell(std::to_string(total.count), 7)
        << cell(text_of(total.time / total.count)) << cell(text_of(total.shortest))
        << cell(text_of(total.longest)) << "  " << one_line(total.name) << '\n';
  }
  if (totals.size() <= most) return;
  Total rest;
  for (const Total& total : std::span(totals).subspan(most)) {
    rest.time += total.time;
    rest.count += total.count;
  }
  out << cell(text_of(rest.time)) << cell(std::to_string(rest.count), 7) << cell("", 32)
      << counted(totals.size() - most, "other name") << '\n';
}

void write_false_dependency(std::ostream& out, const Timeline& timeline) {
  const auto found = costliest_false_dependency(timeline);
  if (!found) {
    out << "No false dependency adds 1% to the critical path.\n";
    return;
  }
  const Edge& edge = *found->edge;
  out << "Costliest false dependency: buffer \"" << one_line(edge.buffer) << "\" adds "
      << text_of(found->cost) << " to the critical path.\n  " << label_of(*found->waiter)
      << " waits for " << label_of(timeline[edge.from]) << " (" << name_of(edge.hazard) << "). "
      << (edge.hazard == graph::Hazard::storage
              ? "Use aligned slices, or buffers of their own.\n"
              : "With more buffers to take in turn, it would not.\n");
}

void write_times(std::ostream& out, const Timeline& timeline) {
  const TimeShares shares = time_shares(timeline);
  write_shares(out, shares);
  write_longest_stall(out, timeline);
  write_devices(out, timeline, shares);
  out << "\nTime by task:\n";
  write_totals(out, timeline.in_program_order(), kMostRows);
  const Path& path = timeline.critical_path();
  out << "\nCritical path: " << text_of(path.length) << " in " << counted(path.tasks.size(), "task")
      << ".\n";
  write_totals(out, path.tasks, kMostRowsOfPath);
  out << "\nOverlap: " << fixed(ratio(shares.work, shares.busy), 2) << " achieved, "
      << fixed(ratio(shares.work, path.length), 2) << " possible.\n";
  if (const std::size_t cores = timeline.record().cores;
      cores != 0 && shares.kernel_work > shares.kernels * cores) {
    out << "More kernels had started than there are cores, so their times include waits for one.\n";
  }
  write_false_dependency(out, timeline);
}

void write_gaps(std::ostream& out, const Timeline& timeline) {
  const auto write_line = [&](const char* what, auto is_one) {
    const auto first = std::ranges::find_if(timeline.nodes(), is_one);
    if (first == timeline.nodes().end()) return;
    out << what << ": " << counted(std::ranges::count_if(timeline.nodes(), is_one), "task")
        << ", the first " << label_of(*first)
        << (first->failure.empty() ? "" : ": " + one_line(first->failure, 200)) << '\n';
  };
  write_line("Failed", [](const Node& task) { return task.state == State::failed; });
  write_line("Skipped", [](const Node& task) { return task.state == State::skipped; });
  if (!timeline.record().history.is_traced()) return;
  write_line("Unfinished, so not counted (call wait() first)",
             [](const Node& task) { return task.state == State::unfinished; });
  write_line("Not timed by the driver, so not counted",
             [](const Node& task) { return task.state == State::done && !has_run(task); });
}

}  // namespace

std::string report_of(const Timeline& timeline) {
  const Record& record = timeline.record();
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << timeline.extent() << ", on " << one_line(tally(record.devices, " and "), 200) << " with "
      << name_of(record.mapping) << ".\n";
  write_gaps(out, timeline);
  if (!record.history.is_traced()) {
    out << "The device was not timed. Set Options::trace, or CLWEAVE_TRACE to a file.\n";
  } else if (std::ranges::any_of(timeline.nodes(), has_worked)) {
    write_times(out, timeline);
  }
  const Counters& counters = record.counters;
  out << "\nIn all: launches " << counters.launches << ", queues " << counters.queues << ", events "
      << counters.events << ", waits " << counters.waits << ", allocations " << counters.allocations
      << ", pool hits " << counters.pool_hits << ".\nUploaded "
      << size_text(counters.bytes_uploaded) << ", downloaded "
      << size_text(counters.bytes_downloaded) << ", copied " << size_text(counters.bytes_copied)
      << ".\n";
  if (counters.bytes_migrated + counters.bytes_evicted != 0) {
    out << "Between devices " << size_text(counters.bytes_migrated) << ", evicted "
        << size_text(counters.bytes_evicted) << ".\n";
  }
  return std::move(out).str();
}

}  // namespace clweave::inspect
