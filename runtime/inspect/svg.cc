#include "runtime/inspect/svg.h"

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "runtime/inspect/analysis.h"
#include "runtime/inspect/canvas.h"
#include "runtime/inspect/report.h"
#include "runtime/inspect/text.h"

namespace clweave::inspect {
namespace {

using Element = boost::property_tree::ptree;

// In pixels.
constexpr double kLeft = 120;
constexpr double kPlotWidth = 1050;
constexpr double kPageWidth = 1200;
constexpr double kTop = 64;
constexpr double kRow = 24;
constexpr double kBar = 18;
constexpr double kLine = 15;
constexpr double kCharacter = 6.5;
constexpr double kCut = 22;
constexpr double kTickDistance = 105;
constexpr double kNarrowestBar = 2;

constexpr std::size_t kMostCuts = 12;
constexpr std::size_t kMostArrows = 200;
// For the names with the most time. The rest are grey.
constexpr std::array kPalette{"#8fb8e6", "#f5c16c", "#9bd3a0", "#c9a8e0", "#7fd1d1",
                              "#e8a8c0", "#cfd47a", "#d9b38c", "#b0b8f0", "#f0e08a"};

std::string px(double pixels) { return fixed(pixels, 1); }

Element& add_element(Element& parent, const char* tag, const Attributes& attributes,
                     const std::string& text = "") {
  Element& element = parent.add(tag, printable(text));
  for (const auto& [name, value] : attributes) element.put("<xmlattr>." + name, value);
  return element;
}

// Time from left to right. A build or a pause would leave the tasks no room, so the longest
// stretches in which nothing ran are cut out.
class Axis {
 public:
  explicit Axis(const std::vector<Interval>& busy) : whole_{busy.front().begin, busy.back().end} {
    for (std::size_t next = 1; next < busy.size(); ++next) {
      cuts_.push_back({busy[next - 1].end, busy[next].begin});
    }
    std::ranges::sort(cuts_, std::greater(), &Interval::length);
    Duration shown = whole_.length();
    Duration rest = shown;
    std::size_t count = 0;
    for (std::size_t index = 0; index < std::min(cuts_.size(), kMostCuts); ++index) {
      rest -= cuts_[index].length();
      if (cuts_[index].length() > rest / 4) std::tie(count, shown) = std::pair(index + 1, rest);
    }
    cuts_.resize(count);
    std::ranges::sort(cuts_, {}, &Interval::begin);
    scale_ = (kPlotWidth - kCut * count) / std::max<double>(shown.count(), 1);
  }

  [[nodiscard]] double x_of(Clock::time_point time) const {
    time = std::clamp(time, whole_.begin, whole_.end);
    double x = kLeft + scale_ * (time - whole_.begin).count();
    for (const Interval& cut : cuts_) {
      const double within = (std::clamp(time, cut.begin, cut.end) - cut.begin).count();
      x += within * (kCut / cut.length().count() - scale_);
    }
    return x;
  }

  [[nodiscard]] const std::vector<Interval>& cuts() const { return cuts_; }
  [[nodiscard]] Duration time_for(double pixels) const {
    return Duration(static_cast<Duration::rep>(pixels / scale_));
  }

 private:
  Interval whole_;
  std::vector<Interval> cuts_;
  double scale_;
};

class Plot {
 public:
  Plot(Element& svg, const Timeline& timeline, const std::vector<Track>& tracks)
      : svg_(svg),
        timeline_(timeline),
        axis_(busy_stretches(timeline)),
        height_(kRow * tracks.size()) {
    for (const Total& total : totals_by_name(timeline.in_program_order(), kPalette.size())) {
      if (colors_.size() < kPalette.size()) colors_.emplace(total.name, kPalette[colors_.size()]);
    }
    draw_axis();
    for (std::size_t row = 0; row < tracks.size(); ++row)
      draw_track(tracks[row], kTop + kRow * row);
    draw_arrows();
  }

  /// Returns where it ends.
  double draw_legend() {
    double x = kLeft;
    double y = kTop + height_ + kRow;
    for (const auto& [name, color] : colors_) {
      const std::string label = one_line(name, 40);
      const double width = 30 + kCharacter * label.size();
      if (x + width > kPageWidth) std::tie(x, y) = std::pair(kLeft, y + kLine);
      box(x, y - 10, 11, 11, color);
      text(x + 15, y, label);
      x += width;
    }
    return y;
  }

 private:
  Element& box(double x, double y, double width, double height, const std::string& color) {
    return add_element(svg_, "rect",
                       {{"x", px(x)},
                        {"y", px(y)},
                        {"width", px(width)},
                        {"height", px(height)},
                        {"fill", color}});
  }
  Element& text(double x, double y, const std::string& words) {
    return add_element(svg_, "text", {{"x", px(x)}, {"y", px(y)}, {"pointer-events", "none"}},
                       words);
  }

  void draw_axis() {
    text(10, 36,
         "Grid lines are " + text_of(axis_.time_for(kTickDistance)) +
             " apart. Grey bands are cut-out pauses. The critical path is underlined. Point at a "
             "task for its times.");
    for (double x = 0; x <= kPlotWidth; x += kTickDistance)
      box(kLeft + x, kTop, 1, height_, "#e2e6ec");
    double free_from = 0;
    for (const Interval& cut : axis_.cuts()) {
      const double x = axis_.x_of(cut.begin);
      const std::string label = text_of(cut.length());
      add_element(box(x, kTop - 4, kCut, height_ + 4, "#ececec"), "title", {}, label);
      if (x >= free_from) text(x - 8, kTop - 8, label), free_from = x + 8 * kCharacter;
    }
  }

  // Tasks too close to tell apart share a bar, which keeps the file small.
  void draw_track(const Track& track, double y) {
    text(10, y + 16, track.name);
    std::vector<const Node*> group;
    for (const Node* task : track.tasks) {
      y_of_[task->number] = y + kRow / 2;
      if (!group.empty() &&
          axis_.x_of(*task->ended) - axis_.x_of(*group.front()->started) > kNarrowestBar) {
        draw_bar(std::exchange(group, {}), y + (kRow - kBar) / 2);
      }
      group.push_back(task);
    }
    draw_bar(group, y + (kRow - kBar) / 2);
  }

  void draw_bar(const std::vector<const Node*>& tasks, double y) {
    const Node& main = *std::ranges::max(tasks, {}, [](const Node* task) {
      return std::pair(task->state == TracedTask::State::failed, task->duration());
    });
    const double x = axis_.x_of(*tasks.front()->started);
    const double width = std::max(axis_.x_of(*tasks.back()->ended) - x, 1.0);
    const auto color = colors_.find(colors_.contains(main.name) ? main.name : family_of(main));
    const char* fill = color != colors_.end() ? color->second : "#c4c4c4";
    if (main.state == TracedTask::State::failed) fill = kFailureColor;
    Element& bar = box(x, y, width, kBar, fill);
    if (width > 4) bar.put("<xmlattr>.stroke", "white");
    add_element(bar, "title", {}, tooltip(main, tasks.size() - 1));
    if (main.is_on_critical_path) box(x, y + kBar - 2, width, 2.5, kCriticalColor);
    if (const auto room = static_cast<std::size_t>(width / kCharacter); room > 4) {
      const std::string with_time = main.name + ", " + text_of(main.duration());
      text(x + 3, y + 13, one_line(with_time.size() < room ? with_time : main.name, room - 1));
    }
  }

  [[nodiscard]] std::string tooltip(const Node& task, std::size_t others) const {
    std::string words = label_of(task) + ": " + text_of(task.duration());
    for (const auto& [name, time] :
         {std::pair("\ncalled", task.called), std::pair("\nqueued", task.queued),
          std::pair("\nsubmitted", task.submitted)}) {
      words.append(name).append(time ? ' ' + text_of(*task.started - *time) + " before"
                                     : ": missing");
    }
    if (!task.failure.empty()) words += "\nfailed: " + one_line(task.failure, 200);
    if (others != 0) words += "\nand " + counted(others, "more task");
    return words;
  }

  // Only between tracks, and only while they leave the tasks to be seen.
  void draw_arrows() {
    std::vector<std::string> arrows;
    for (const Node& task : timeline_.nodes()) {
      for (const std::uint64_t number : task.follows) {
        const Node& earlier = timeline_[number];
        if (!has_run(task) || !has_worked(earlier) || y_of_[number] == y_of_[task.number]) continue;
        if (arrows.size() == kMostArrows) return;
        arrows.push_back('M' + px(axis_.x_of(*earlier.ended)) + ' ' + px(y_of_[number]) + 'L' +
                         px(axis_.x_of(*task.started)) + ' ' + px(y_of_[task.number]));
      }
    }
    Element& head =
        add_element(svg_, "marker", {{"id", "head"}, {"orient", "auto"}, {"overflow", "visible"}});
    add_element(head, "path", {{"d", "M0 0L-7 3L-7 -3z"}, {"fill", "#555"}});
    for (const std::string& arrow : arrows) {
      add_element(svg_, "path",
                  {{"d", arrow},
                   {"stroke", "#555"},
                   {"stroke-width", "0.7"},
                   {"marker-end", "url(#head)"}});
    }
  }

  Element& svg_;
  const Timeline& timeline_;
  Axis axis_;
  double height_;
  std::map<std::string, const char*> colors_;
  std::map<std::uint64_t, double> y_of_;
};

}  // namespace

void write_svg(std::ostream& out, const Timeline& timeline) {
  Element document;
  Element& svg = add_element(document, "svg",
                             {{"xmlns", "http://www.w3.org/2000/svg"},
                              {"font-family", "Helvetica, Arial, sans-serif"},
                              {"font-size", "11"},
                              {"width", px(kPageWidth)}});
  add_element(svg, "rect", {{"width", "100%"}, {"height", "100%"}, {"fill", "white"}});
  add_element(svg, "text", {{"x", "10"}, {"y", "20"}, {"font-size", "14"}}, timeline.extent());
  double y = kRow;
  if (std::ranges::any_of(timeline.nodes(), has_worked)) {
    y = Plot(svg, timeline, timeline.tracks()).draw_legend();
  }
  y += kLine;
  std::istringstream report(report_of(timeline));
  for (std::string line; std::getline(report, line);) {
    add_element(svg, "text",
                {{"x", "10"},
                 {"y", px(y += kLine)},
                 {"font-family", "monospace"},
                 {"font-size", "12"},
                 {"xml:space", "preserve"}},
                line);
  }
  svg.put("<xmlattr>.height", px(y + kLine));
  boost::property_tree::write_xml(out, document);
}

}  // namespace clweave::inspect
