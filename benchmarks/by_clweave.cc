#include <clweave/clweave.h>

#include "benchmarks/workload.h"

namespace bench {
namespace {

namespace cw = clweave;

cw::Options options_for(cw::Mapping mapping) {
  cw::Options options;
  options.mapping = mapping;
  return options;
}

class ByClweave : public Contender {
 public:
  ByClweave(const Workload& workload, cw::Mapping mapping)
      : Contender("clweave, " + std::string(name_of(mapping))),
        workload_(workload),
        rt_(options_for(mapping)) {
    for (std::size_t i = 0; i < workload.buffers; ++i) {
      buffers_.push_back(rt_.buffer<std::uint32_t>("buffer", kItems));
    }
  }

  void reset() override {
    for (std::size_t i = 0; i < buffers_.size(); ++i) rt_.upload(buffers_[i], initial_contents(i));
    rt_.wait();
    before_ = rt_.counters();
  }

  std::string note() override {
    return std::to_string(after_.queues) + " queues, " +
           std::to_string(after_.events - before_.events) + " events, " +
           std::to_string(after_.waits - before_.waits) + " waits";
  }

  void run() override {
    const cw::Range range = cw::Range{kItems}.local(kItems);
    std::size_t burst = 0;
    for (const Launch& launch : workload_.launches) {
      const auto in = [&](std::size_t i) { return cw::read(buffers_[launch.inputs[i]]); };
      const auto out = cw::read_write(buffers_[launch.output]);
      if (launch.inputs.size() == 1) {
        rt_.launch(advance_, range, in(0), out, launch.value);
      } else {
        rt_.launch(join_, range, in(0), in(1), in(2), in(3), in(4), in(5), in(6), in(7), out,
                   launch.value);
      }
      if (++burst < workload_.burst) continue;
      burst = 0;
      rt_.wait();
    }
    rt_.wait();
    after_ = rt_.counters();
  }

  std::vector<std::uint32_t> result() override {
    std::vector<std::uint32_t> all;
    for (const auto& buffer : buffers_) {
      const auto contents = rt_.download(buffer).get();
      all.insert(all.end(), contents.begin(), contents.end());
    }
    return all;
  }

 private:
  const Workload& workload_;
  cw::Runtime rt_;
  cw::Program program_ = rt_.compile(workload_.source);
  cw::Kernel advance_ = program_.kernel("advance");
  cw::Kernel join_ = program_.kernel("join");
  std::vector<cw::Buffer<std::uint32_t>> buffers_;
  cw::Counters before_;
  cw::Counters after_;
};

}  // namespace

std::unique_ptr<Contender> by_clweave(const Workload& workload, cw::Mapping mapping) {
  return std::make_unique<ByClweave>(workload, mapping);
}

}  // namespace bench
