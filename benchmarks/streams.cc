// Frames go up, through a kernel, and down again.
#include "benchmarks/raw_device.h"  // First, for the OpenCL version.

#include <clweave/clweave.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "benchmarks/contest.h"
#include "benchmarks/pipelines.h"

namespace bench {
namespace {

namespace cw = clweave;
using Word = std::uint32_t;
using Words = std::vector<Word>;

constexpr std::size_t kFrames = 12;

void paint(std::span<Word> frame, std::size_t number) {
  std::iota(frame.begin(), frame.end(), 7 * number);
}

// Also wipes the frame, so that the next run must write it again.
Word digest(std::span<Word> frame) {
  const Word sum = std::accumulate(frame.begin(), frame.end(), Word{0},
                                   [](Word sum, Word word) { return 31 * sum + word; });
  std::ranges::fill(frame, 0);
  return sum;
}

// Frames in memory that the host can address at any time.
class Stream : public Contender {
 public:
  Stream(std::string name, std::size_t words) : Contender(std::move(name)), words_(words) {}

  Words result() override {
    Words digests;
    for (const std::span<Word> frame : outputs_) digests.push_back(digest(frame));
    return digests;
  }

 protected:
  template <class Allocate>
  void make_frames(Allocate allocate) {
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      paint(inputs_.emplace_back(allocate()), frame);
      digest(outputs_.emplace_back(allocate()));
    }
  }
  void make_vectors() {
    make_frames([&] { return std::span(vectors_.emplace_back(words_)); });
  }

  std::size_t words_;
  std::vector<std::span<Word>> inputs_;
  std::vector<std::span<Word>> outputs_;

 private:
  std::vector<Words> vectors_;
};

// One buffer a stage, and no events.
struct Stages {
  explicit Stages(std::size_t words)
      : in(rt.buffer<Word>("in", words)), out(rt.buffer<Word>("out", words)) {}
  void mix() { rt.launch(kernel, {in.size()}, cw::read(in), cw::overwrite(out)); }

  cw::Runtime rt;
  cw::Kernel kernel = rt.compile(kPipelineKernels).kernel("mix1");
  cw::Buffer<Word> in;
  cw::Buffer<Word> out;
};

class FromVectors : public Stream {
 public:
  FromVectors(std::size_t words, bool borrows)
      : Stream(borrows ? "clweave, upload_borrowed" : "clweave, upload", words),
        stages_(words),
        borrows_(borrows) {
    make_vectors();
  }

  void run() override {
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      if (borrows_) {
        stages_.rt.upload_borrowed(stages_.in, inputs_[frame]);
      } else {
        stages_.rt.upload(stages_.in, inputs_[frame]);
      }
      stages_.mix();
      stages_.rt.download_borrowed(stages_.out, outputs_[frame]);
    }
    stages_.rt.wait();
  }

 private:
  Stages stages_;
  bool borrows_;
};

class FromPinned : public Contender {
 public:
  explicit FromPinned(std::size_t words) : Contender("clweave"), stages_(words) {
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      inputs_.push_back(stages_.rt.pinned<Word>("input", words));
      outputs_.push_back(stages_.rt.pinned<Word>("output", words));
      stages_.rt.host("paint", cw::overwrite(inputs_.back()),
                      [frame](std::span<Word> data) { paint(data, frame); });
    }
    digests();
    stages_.rt.wait();
  }

  void run() override {
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      stages_.rt.copy(inputs_[frame], stages_.in);
      stages_.mix();
      stages_.rt.copy(stages_.out, outputs_[frame]);
    }
    stages_.rt.wait();
  }

  Words result() override { return digests(); }

 private:
  Words digests() {
    Words all;
    for (const auto& frame : outputs_) {
      all.push_back(stages_.rt.host("digest", cw::read_write(frame), digest).get());
    }
    return all;
  }

  Stages stages_;
  std::vector<cw::Buffer<Word>> inputs_;
  std::vector<cw::Buffer<Word>> outputs_;
};

// Each queue has its own pair of buffers and takes whole frames in turn, so none needs an event.
class ByHand : public Stream {
 public:
  ByHand(std::size_t words, bool is_pinned)
      : Stream(is_pinned ? "by hand, triple buffering" : "by hand, one queue, pageable", words) {
    for (int slot = 0; slot < (is_pinned ? 3 : 1); ++slot) {
      slots_.push_back({cl::CommandQueue(raw_.context, raw_.device),
                        cl::Buffer(raw_.context, CL_MEM_READ_WRITE, bytes()),
                        cl::Buffer(raw_.context, CL_MEM_READ_WRITE, bytes())});
    }
    if (!is_pinned) {
      make_vectors();
      return;
    }
    make_frames([&] {
      const cl::Buffer& block = pinned_.emplace_back(raw_.context, CL_MEM_ALLOC_HOST_PTR, bytes());
      void* mapped =
          slots_[0].queue.enqueueMapBuffer(block, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes());
      return std::span(static_cast<Word*>(mapped), words);
    });
  }

  void run() override {
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      const auto& [queue, in, out] = slots_[frame % slots_.size()];
      check(queue.enqueueWriteBuffer(in, CL_FALSE, 0, bytes(), inputs_[frame].data()));
      check(kernel_.setArg(0, in));
      check(kernel_.setArg(1, out));
      check(queue.enqueueNDRangeKernel(kernel_, cl::NullRange, words_));
      check(queue.enqueueReadBuffer(out, CL_FALSE, 0, bytes(), outputs_[frame].data()));
      check(queue.flush());
    }
    for (const Slot& slot : slots_) check(slot.queue.finish());
  }

 private:
  struct Slot {
    cl::CommandQueue queue;
    cl::Buffer in;
    cl::Buffer out;
  };

  [[nodiscard]] std::size_t bytes() const { return words_ * sizeof(Word); }

  RawDevice raw_;
  cl::Kernel kernel_{raw_.build(kPipelineKernels), "mix1"};
  std::vector<Slot> slots_;
  std::vector<cl::Buffer> pinned_;
};

}  // namespace

void contest_streams() {
  for (const std::size_t mebibytes : {32, 2}) {
    const std::size_t words = (mebibytes << 20) / sizeof(Word);
    const std::string frames = "stream of " + std::to_string(mebibytes) + " MiB frames, ";
    if (is_selected(frames + "vectors")) {
      Contenders contenders;
      contenders.push_back(std::make_unique<FromVectors>(words, true));
      contenders.push_back(std::make_unique<ByHand>(words, false));
      contenders.push_back(std::make_unique<FromVectors>(words, false));
      hold_contest(frames + "vectors", kFrames, contenders);
    }
    if (is_selected(frames + "pinned")) {
      Contenders contenders;
      contenders.push_back(std::make_unique<FromPinned>(words));
      contenders.push_back(std::make_unique<ByHand>(words, true));
      hold_contest(frames + "pinned", kFrames, contenders);
    }
  }
}

}  // namespace bench
