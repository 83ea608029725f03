#include "benchmarks/pipeline.h"

#include <chrono>
#include <optional>
#include <sstream>
#include <utility>

namespace bench {
namespace {

enum class Way { replay, eager, plain_loop };

cw::Options with(cw::Mapping mapping) {
  cw::Options options;
  options.mapping = mapping;
  return options;
}

// Small results stay whole, for a peer to compare. A large one becomes a checksum for each block.
void add_digest(std::vector<std::uint32_t>& all, std::span<const std::uint32_t> words) {
  constexpr std::size_t kBlock = std::size_t{1} << 16;
  if (words.size() <= kBlock) all.insert(all.end(), words.begin(), words.end());
  for (std::size_t first = 0; first < words.size() && words.size() > kBlock; first += kBlock) {
    std::uint32_t sum = 0;
    std::uint32_t weight = 1;
    for (const std::uint32_t word : words.subspan(first, std::min(kBlock, words.size() - first))) {
      sum += word * std::exchange(weight, weight + 2);
    }
    all.push_back(sum);
  }
}

class Runner : public Contender {
 public:
  Runner(std::string name, const Pipeline& pipeline, Way way, const cw::Options& options = {})
      : Contender(std::move(name)),
        pipeline_(pipeline),
        way_(way),
        stage_{cw::Runtime(options)},
        eager_(stage_.rt) {
    stage_.program = stage_.rt.compile(pipeline.source);
    for (const std::size_t size : pipeline.buffers) {
      inputs_.push_back(initial_floats(inputs_.size(), size));
      stage_.buffers.push_back(stage_.rt.buffer<float>("data", size));
    }
    if (way == Way::plain_loop)
      pipeline.plain(plain_.emplace(stage_, pipeline.source, pipeline.kernels), stage_);
    if (way != Way::replay) return;
    const auto start = std::chrono::steady_clock::now();
    graph_ = stage_.rt.record(pipeline.title, [&](cw::Recorder& r) { pipeline.record(r, stage_); });
    recording_ = std::chrono::steady_clock::now() - start;
  }

  void reset() override {
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      stage_.rt.upload_borrowed(stage_.buffers[index], inputs_[index]);
    }
    stage_.rt.wait();
    launches_before_ = stage_.rt.counters().launches;
  }

  void run() override {
    if (way_ == Way::plain_loop) return plain_->run(pipeline_.repeats);
    for (std::size_t repeat = 0; repeat < pipeline_.repeats; ++repeat) {
      way_ == Way::replay ? stage_.rt.replay(graph_) : pipeline_.eager(eager_, stage_);
    }
    stage_.rt.wait();
  }

  std::vector<std::uint32_t> result() override {
    std::vector<std::uint32_t> all;
    for (const cw::Buffer<float>& buffer : stage_.buffers) {
      words_.resize(buffer.size());
      stage_.rt.download_borrowed(cw::Buffer<std::uint32_t>(buffer.view()), words_).get();
      add_digest(all, words_);
    }
    return all;
  }

  std::string note() override {
    if (way_ == Way::plain_loop) return {};
    const cw::Counters counters = stage_.rt.counters();
    std::ostringstream text;
    text << (counters.launches - launches_before_) / pipeline_.repeats << " launches, "
         << counters.allocations << " blocks";
    if (way_ == Way::replay)
      text << ", recorded in " << static_cast<long>(recording_.count()) << " ms";
    return text.str();
  }

 private:
  const Pipeline& pipeline_;
  Way way_;
  Stage stage_;
  Eager eager_;
  std::optional<PlainLoop> plain_;
  cw::Graph graph_;
  std::vector<std::vector<float>> inputs_;
  std::vector<std::uint32_t> words_;
  std::chrono::duration<double, std::milli> recording_{};
  std::uint64_t launches_before_ = 0;
};

}  // namespace

PlainLoop::PlainLoop(Stage& stage, const std::string& source,
                     const std::vector<std::string>& kernels)
    : Eager(stage.rt) {
  const cl::Context context(stage.rt.context(), /*retainObject=*/true);
  queue_ = cl::CommandQueue(context, cl::Device(stage.rt.device()));
  cl::Program program(context, source);
  check(program.build());
  for (const std::string& name : kernels) {
    kernels_[stage.program.kernel(name).record().get()] = cl::Kernel(program, name.c_str());
  }
}

void PlainLoop::add(const cw::Kernel& kernel, const cw::Range& range,
                    std::vector<Argument> arguments) {
  Launch launch{kernels_.at(kernel.record().get())(), range.grid(), {}};
  std::vector<Argument>& last = last_arguments_[launch.kernel];
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    arguments[index].index = index;
    if (last.empty() || last[index] != arguments[index]) launch.changes.push_back(arguments[index]);
  }
  last = std::move(arguments);
  launches_.push_back(std::move(launch));
}

void PlainLoop::run(std::size_t repeats) {
  const auto values = [](const cw::detail::Extent& extent) {
    return extent.dimensions == 0 ? nullptr : extent.values.data();
  };
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    for (const auto& [kernel, grid, changes] : launches_) {
      for (const auto& [index, size, bytes] : changes) {
        check(clSetKernelArg(kernel, index, size, bytes.empty() ? nullptr : bytes.data()));
      }
      check(clEnqueueNDRangeKernel(queue_(), kernel, grid.global.dimensions, values(grid.offset),
                                   grid.global.values.data(), values(grid.local), 0, nullptr,
                                   nullptr));
    }
  }
  check(queue_.finish());
}

std::vector<float> initial_floats(std::size_t buffer, std::size_t size) {
  std::vector<float> values(size);
  for (std::size_t index = 0; index < size; ++index)
    values[index] = static_cast<float>((index * 31 + buffer * 7) % 97 + 1) / 97;
  return values;
}

void hold_contest(const Pipeline& pipeline, std::unique_ptr<Contender> peer) {
  // Drivers compile at a kernel's first launch and cache the result. Nobody should pay that alone.
  Runner("primer", pipeline, Way::eager).run();
  Runner("primer", pipeline, Way::plain_loop).run();
  Contenders contenders;
  contenders.push_back(std::make_unique<Runner>("replay", pipeline, Way::replay));
  contenders.push_back(std::make_unique<Runner>("plain loop", pipeline, Way::plain_loop));
  contenders.push_back(std::make_unique<Runner>("eager", pipeline, Way::eager));
  contenders.push_back(
      std::make_unique<Runner>("serial mapping", pipeline, Way::eager, with(cw::Mapping::serial)));
  if (peer) contenders.push_back(std::move(peer));
  hold_contest(pipeline.title, pipeline.repeats, contenders);
}

void hold_observed_contest(const Pipeline& pipeline) {
  cw::Options traced = with(cw::Mapping::serial);
  traced.trace = true;
  cw::Options checked;
  checked.check = true;
  Contenders contenders;
  for (const auto& [name, options] :
       {std::pair("serial mapping", with(cw::Mapping::serial)),
        std::pair("the same, traced", traced), std::pair("check mode", checked)}) {
    contenders.push_back(std::make_unique<Runner>(name, pipeline, Way::eager, options));
  }
  hold_contest(pipeline.title, pipeline.repeats, contenders);
}

}  // namespace bench
