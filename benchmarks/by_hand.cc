#include <algorithm>

#include "benchmarks/raw_device.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

constexpr std::size_t kBytes = kItems * sizeof(std::uint32_t);

const char* name_of(Schedule schedule) {
  if (schedule == Schedule::one_queue) return "by hand, one queue";
  return schedule == Schedule::tuned_queues ? "by hand, tuned queues" : "by hand, out of order";
}

class ByHand : public Contender {
 public:
  ByHand(const Workload& workload, Schedule schedule)
      : Contender(name_of(schedule)), workload_(workload), schedule_(schedule) {
    for (std::size_t i = 0; i < workload.buffers; ++i) {
      buffers_.emplace_back(raw_.context, CL_MEM_READ_WRITE, kBytes);
    }
    const std::size_t chains = std::ranges::max(workload.launches, {}, &Launch::queue).queue + 1;
    chain_tails_.resize(chains);
    events_.resize(workload.launches.size());
    const cl_command_queue_properties properties =
        schedule == Schedule::out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
    for (std::size_t i = 0; i < (schedule == Schedule::tuned_queues ? chains : 1); ++i) {
      queues_.emplace_back(raw_.context, raw_.device, properties);
    }
  }

  void reset() override {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      check(queues_[0].enqueueWriteBuffer(buffers_[i], CL_TRUE, 0, kBytes,
                                          initial_contents(i).data()));
    }
    finish();
  }

  void run() override {
    std::size_t burst = 0;
    for (std::size_t index = 0; index < workload_.launches.size(); ++index) {
      enqueue(index);
      if (++burst < workload_.burst) continue;
      burst = 0;
      finish();
    }
    finish();
    if (schedule_ == Schedule::one_queue) return;
    std::ranges::fill(events_, cl::Event());
    std::ranges::fill(chain_tails_, nullptr);
  }

  std::vector<std::uint32_t> result() override {
    std::vector<std::uint32_t> all(buffers_.size() * kItems);
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      check(queues_[0].enqueueReadBuffer(buffers_[i], CL_TRUE, 0, kBytes, &all[i * kItems]));
    }
    return all;
  }

 private:
  void enqueue(std::size_t index) {
    const Launch& launch = workload_.launches[index];
    cl_kernel kernel = launch.inputs.size() == 1 ? advance_() : join_();
    cl_uint argument = 0;
    for (const std::size_t input : launch.inputs) {
      check(clSetKernelArg(kernel, argument++, sizeof(cl_mem), &buffers_[input]()));
    }
    check(clSetKernelArg(kernel, argument++, sizeof(cl_mem), &buffers_[launch.output]()));
    check(clSetKernelArg(kernel, argument, sizeof launch.value, &launch.value));

    const bool is_tuned = schedule_ == Schedule::tuned_queues;
    const bool is_out_of_order = schedule_ == Schedule::out_of_order;
    waits_.clear();
    if (schedule_ != Schedule::one_queue) {
      for (const std::size_t earlier : launch.waits_for) waits_.push_back(events_[earlier]());
    }
    cl_event& tail = chain_tails_[launch.queue];
    if (is_out_of_order && tail != nullptr) waits_.push_back(tail);
    const bool signals = is_out_of_order || (is_tuned && launch.signals);
    cl_command_queue queue = queues_[is_tuned ? launch.queue : 0]();
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, &kItems, waits_.size(),
                                 waits_.empty() ? nullptr : waits_.data(),
                                 signals ? &events_[index]() : nullptr));
    if (is_out_of_order) tail = events_[index]();
    if (is_tuned && signals) check(clFlush(queue));
  }

  void finish() {
    if (queues_.size() > 1) {
      for (const cl::CommandQueue& queue : queues_) check(queue.flush());
    }
    for (const cl::CommandQueue& queue : queues_) check(queue.finish());
  }

  const Workload& workload_;
  Schedule schedule_;
  RawDevice raw_;
  cl::Program program_ = raw_.build(workload_.source);
  cl::Kernel advance_{program_, "advance"};
  cl::Kernel join_{program_, "join"};
  std::vector<cl::Buffer> buffers_;
  std::vector<cl::CommandQueue> queues_;
  std::vector<cl::Event> events_;
  std::vector<cl_event> chain_tails_;
  std::vector<cl_event> waits_;
};

}  // namespace

std::unique_ptr<Contender> by_hand(const Workload& workload, Schedule schedule) {
  return std::make_unique<ByHand>(workload, schedule);
}

}  // namespace bench
