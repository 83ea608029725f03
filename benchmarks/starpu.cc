// Chains of tiny kernels beside StarPU's OpenCL driver, with inferred dependencies and asynchronous
// codelets. StarPU reads its scheduler and pipeline depth from its usual environment variables.
#include "benchmarks/raw_device.h"  // First, for the OpenCL version.

#include <starpu.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "benchmarks/workload.h"

namespace bench {
namespace {

class ByStarPu : public Contender {
 public:
  explicit ByStarPu(const Workload& workload) : Contender("StarPU"), workload_(workload) {
    starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.ncpus = 0;
    configuration.ncuda = 0;
    configuration.nopencl = 1;
    if (starpu_init(&configuration) != 0 || starpu_opencl_worker_get_count() != 1) {
      throw std::runtime_error("StarPU found no OpenCL device");
    }
    check(starpu_opencl_load_opencl_from_string(workload.source.c_str(), &program_, nullptr));
    check(starpu_opencl_load_kernel(&kernel_, &queue_, &program_, "advance", 0));
    starpu_codelet_init(&codelet_);
    codelet_.opencl_funcs[0] = enqueue;
    codelet_.opencl_flags[0] = STARPU_OPENCL_ASYNC;
    codelet_.nbuffers = 2;
    codelet_.modes[0] = STARPU_R;
    codelet_.modes[1] = STARPU_RW;
    for (std::size_t i = 0; i < workload.buffers; ++i) {
      starpu_vector_data_register(&handles_[i], STARPU_MAIN_RAM,
                                  reinterpret_cast<std::uintptr_t>(&data_[i * kItems]), kItems,
                                  sizeof(std::uint32_t));
    }
    for (const Launch& launch : workload.launches) calls_.push_back({this, launch.value});
    starpu_pause();  // Its worker spins, and would slow the other contender.
  }

  ~ByStarPu() override {
    starpu_resume();
    for (starpu_data_handle_t handle : handles_) starpu_data_unregister(handle);
    starpu_opencl_release_kernel(kernel_);
    starpu_opencl_unload_opencl(&program_);
    starpu_shutdown();
  }

  void reset() override {
    starpu_resume();
    const unsigned device = starpu_worker_get_memory_node(0);
    for (std::size_t i = 0; i < handles_.size(); ++i) {
      starpu_data_acquire(handles_[i], STARPU_W);
      std::ranges::copy(initial_contents(i), &data_[i * kItems]);
      starpu_data_release(handles_[i]);
      starpu_data_fetch_on_node(handles_[i], device, 0);
    }
  }

  void run() override {
    for (std::size_t index = 0; index < calls_.size(); ++index) {
      const Launch& launch = workload_.launches[index];
      starpu_task* task = starpu_task_create();
      task->cl = &codelet_;
      task->cl_arg = &calls_[index];
      task->handles[0] = handles_[launch.inputs[0]];
      task->handles[1] = handles_[launch.output];
      check(starpu_task_submit(task));
    }
    starpu_task_wait_for_all();
    starpu_pause();
  }

  std::vector<std::uint32_t> result() override {
    starpu_resume();
    for (starpu_data_handle_t handle : handles_) {
      starpu_data_acquire(handle, STARPU_R);
      starpu_data_release(handle);
    }
    starpu_pause();
    return data_;
  }

 private:
  struct Call {
    ByStarPu* self;
    std::uint32_t value;
  };

  static void enqueue(void** buffers, void* argument) {
    const auto& [self, value] = *static_cast<Call*>(argument);
    for (cl_uint i = 0; i < 2; ++i) {
      const std::uintptr_t memory = STARPU_VECTOR_GET_DEV_HANDLE(buffers[i]);
      check(clSetKernelArg(self->kernel_, i, sizeof memory, &memory));
    }
    check(clSetKernelArg(self->kernel_, 2, sizeof value, &value));
    check(clEnqueueNDRangeKernel(self->queue_, self->kernel_, 1, nullptr, &kItems, &kItems, 0,
                                 nullptr, nullptr));
  }

  const Workload& workload_;
  std::vector<std::uint32_t> data_ = std::vector<std::uint32_t>(workload_.buffers * kItems);
  std::vector<starpu_data_handle_t> handles_{workload_.buffers};
  std::vector<Call> calls_;
  starpu_opencl_program program_{};
  starpu_codelet codelet_{};
  cl_kernel kernel_ = nullptr;
  cl_command_queue queue_ = nullptr;
};

void run() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment now
  if (RawDevice().is_cpu()) setenv("STARPU_OPENCL_ONLY_ON_CPUS", "1", 1);
  for (const std::size_t count : {1, 32}) {
    const std::string title = std::to_string(count) + " chains, tiny";
    if (!is_selected(title)) continue;
    const Workload workload = chains(kernels_lasting(0), count, 640 / count);
    Contenders contenders;
    contenders.push_back(by_clweave(workload));
    contenders.push_back(std::make_unique<ByStarPu>(workload));
    hold_contest(title, workload.launches.size(), contenders);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::run_main(argc, argv, bench::run); }
