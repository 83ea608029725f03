// A breadth-first search, which goes on while a flag on the device is set.
#include <clweave/clweave.h>

#include <string>

#include "benchmarks/replays.h"

namespace bench {
namespace {

namespace cw = clweave;

constexpr const char* kSource = R"(
kernel void spread(global const int* from, global int* to, global int* found, int level, int side) {
  int i = get_global_id(0), x = i % side, y = i / side;
  bool is_reached = from[i] == 0 && ((x > 0 && from[i - 1] == level) || (y > 0 && from[i - side] == level));
  to[i] = is_reached ? level + 1 : from[i];
  if (is_reached) *found = 1;
}
kernel void next(global int* level) { ++*level; })";

class Search : public Contender {
 public:
  Search(int side, bool is_recorded)
      : Contender(is_recorded ? "replay_while" : "eager, reading the flag"), side_(side) {
    if (is_recorded) graph_ = rt_.record("level", [this](cw::Recorder& r) { one_level(r); });
  }

  void reset() override {
    rt_.fill(depths_, 0);
    for (const auto& one : {depths_.slice(0, 1), level_, found_}) rt_.fill(one, 1);
    rt_.wait();
  }

  void run() override {
    if (graph_.record()) {
      rt_.replay_while(found_, depths_.size(), graph_);
    } else {
      while (rt_.download(found_).get()[0] != 0) one_level(rt_);
    }
    rt_.wait();
  }

  std::vector<std::uint32_t> result() override {
    const std::vector<int> depths = rt_.download(depths_).get();
    return {depths.begin(), depths.end()};
  }

 private:
  template <class Target>
  void one_level(Target& to) {
    to.fill(found_, 0);
    to.launch(spread_, {depths_.size()}, cw::read(depths_), cw::overwrite(next_depths_),
              cw::write(found_), cw::read(level_), side_);
    to.copy(next_depths_, depths_);
    to.launch(next_, {1}, cw::read_write(level_));
  }

  int side_;
  cw::Runtime rt_;
  cw::Program program_ = rt_.compile(kSource);
  cw::Kernel spread_ = program_.kernel("spread");
  cw::Kernel next_ = program_.kernel("next");
  cw::Buffer<int> depths_ = rt_.buffer<int>("depths", side_* side_);
  cw::Buffer<int> next_depths_ = rt_.buffer<int>("next depths", side_* side_);
  cw::Buffer<int> level_ = rt_.buffer<int>("level", 1);
  cw::Buffer<int> found_ = rt_.buffer<int>("found", 1);
  cw::Graph graph_;
};

}  // namespace

void replay_loop() {
  for (const int side : {48, 384}) {
    const std::string title =
        "a level of a search on a grid of " + std::to_string(side) + " squared";
    if (!is_selected(title)) continue;
    Contenders contenders;
    for (const bool is_recorded : {true, false})
      contenders.push_back(std::make_unique<Search>(side, is_recorded));
    hold_contest(title, 2 * side - 1, contenders);
  }
}

}  // namespace bench
