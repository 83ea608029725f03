// A kernel and a function on the host take turns with one buffer.
#include "benchmarks/raw_device.h"  // First, for the OpenCL version.

#include <clweave/clweave.h>

#include <span>

#include "benchmarks/contest.h"
#include "benchmarks/pipelines.h"

namespace bench {
namespace {

namespace cw = clweave;
using Word = std::uint32_t;
using Words = std::vector<Word>;

void edit(std::span<Word> data) {
  for (Word& word : data) word ^= word >> 7;
}

class ByClweave : public Contender {
 public:
  ByClweave(std::size_t words, std::size_t trips, bool uses_host_tasks)
      : Contender(uses_host_tasks ? "clweave, host tasks" : "clweave, download and upload"),
        data_(rt_.buffer<Word>("data", words)),
        trips_(trips),
        uses_host_tasks_(uses_host_tasks) {}

  void reset() override {
    rt_.fill(data_, 1);
    rt_.wait();
  }

  void run() override {
    for (std::size_t trip = 0; trip < trips_; ++trip) {
      rt_.launch(bump_, {data_.size()}, cw::read_write(data_));
      if (uses_host_tasks_) {
        rt_.host("edit", cw::read_write(data_), edit);
      } else {
        Words copy = rt_.download(data_).get();
        edit(copy);
        rt_.upload(data_, copy);
      }
    }
    rt_.wait();
  }

  Words result() override { return rt_.download(data_).get(); }

 private:
  cw::Runtime rt_;
  cw::Kernel bump_ = rt_.compile(kPipelineKernels).kernel("bump");
  cw::Buffer<Word> data_;
  std::size_t trips_;
  bool uses_host_tasks_;
};

class ByHand : public Contender {
 public:
  ByHand(std::size_t words, std::size_t trips)
      : Contender("by hand, blocking read and write"), host_(words), trips_(trips) {}

  void reset() override {
    check(queue_.enqueueFillBuffer(data_, Word{1}, 0, bytes_));
    check(queue_.finish());
  }

  void run() override {
    for (std::size_t trip = 0; trip < trips_; ++trip) {
      check(bump_.setArg(0, data_));
      check(queue_.enqueueNDRangeKernel(bump_, cl::NullRange, host_.size()));
      check(queue_.enqueueReadBuffer(data_, CL_TRUE, 0, bytes_, host_.data()));
      edit(host_);
      check(queue_.enqueueWriteBuffer(data_, CL_TRUE, 0, bytes_, host_.data()));
    }
    check(queue_.finish());
  }

  Words result() override { return host_; }

 private:
  Words host_;
  std::size_t trips_;
  std::size_t bytes_ = host_.size() * sizeof(Word);
  RawDevice raw_;
  cl::CommandQueue queue_{raw_.context, raw_.device};
  cl::Kernel bump_{raw_.build(kPipelineKernels), "bump"};
  cl::Buffer data_{raw_.context, CL_MEM_READ_WRITE, bytes_};
};

}  // namespace

void contest_round_trips() {
  for (const auto& [kibibytes, trips] : {std::pair(4, 500), std::pair(4096, 20)}) {
    const std::string title = "round trips of " + std::to_string(kibibytes) + " KiB";
    if (!is_selected(title)) continue;
    const std::size_t words = kibibytes * 1024 / sizeof(Word);
    Contenders contenders;
    contenders.push_back(std::make_unique<ByClweave>(words, trips, true));
    contenders.push_back(std::make_unique<ByHand>(words, trips));
    contenders.push_back(std::make_unique<ByClweave>(words, trips, false));
    hold_contest(title, trips, contenders);
  }
}

}  // namespace bench
