// The same number of tasks, spread over few or many live slices of one buffer.
#include <clweave/clweave.h>

#include <algorithm>

#include "benchmarks/contest.h"
#include "benchmarks/pipelines.h"

namespace bench {
namespace {

namespace cw = clweave;
using Word = std::uint32_t;

constexpr std::size_t kTasks = 20000;

class OverSlices : public Contender {
 public:
  OverSlices(std::size_t count, std::size_t words)
      : Contender(std::to_string(count) + " slices"),
        data_(rt_.buffer<Word>("data", count * words)) {
    for (std::size_t i = 0; i < count; ++i) slices_.push_back(data_.slice(i * words, words));
  }

  void reset() override {
    rt_.fill(data_, 0);
    rt_.wait();
  }

  void run() override {
    for (std::size_t task = 0; task < kTasks; ++task) {
      const cw::Buffer<Word>& slice = slices_[task % slices_.size()];
      rt_.launch(bump_, {slice.size()}, cw::read_write(slice));
    }
    rt_.wait();
  }

  // Empty, and so a disagreement, unless every element has had its share of the tasks.
  std::vector<Word> result() override {
    Word expected = 0;
    for (std::size_t i = 0; i < kTasks / slices_.size(); ++i) expected = 3 * expected + 1;
    const bool is_right = rt_.download(data_).get() == std::vector(data_.size(), expected);
    return std::vector<Word>(is_right ? 1 : 0);
  }

 private:
  cw::Runtime rt_;
  cw::Kernel bump_ = rt_.compile(kPipelineKernels).kernel("bump");
  cw::Buffer<Word> data_;
  std::vector<cw::Buffer<Word>> slices_;
};

}  // namespace

void contest_slices() {
  for (const auto& [title, words] :
       {std::pair("live slices, aligned", 128), std::pair("live slices, unaligned", 100)}) {
    if (!is_selected(title)) continue;
    Contenders contenders;
    contenders.push_back(std::make_unique<OverSlices>(100, words));
    contenders.push_back(std::make_unique<OverSlices>(10000, words));
    hold_contest(title, kTasks, contenders);
  }
}

}  // namespace bench
