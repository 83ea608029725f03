// The launch-bound recordings beside CUDA Graphs, in one process.
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "benchmarks/replays.h"

namespace bench {

std::vector<float> initial_floats(std::size_t buffer, std::size_t size);

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

__global__ void spin(float* y, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = y[i];
  for (int r = 0; r < rounds; ++r) v = v * 0.999f + 0.001f;
  y[i] = v;
}

__global__ void blur(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1) y[i] = 0.33f * (x[i - 1] + x[i] + x[i + 1]) + 0.01f;
}

class CudaGraph : public Contender {
 public:
  CudaGraph(int buffers, int items) : Contender("CUDA Graphs"), items_(items) {
    for (int buffer = 0; buffer < buffers; ++buffer) {
      const std::vector<float> values = initial_floats(buffer, items);
      input_.insert(input_.end(), values.begin(), values.end());
    }
    check(cudaMalloc(&data_, bytes()));
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    check(cudaGraphCreate(&graph_, 0));
  }
  ~CudaGraph() override {
    cudaGraphExecDestroy(ready_);
    cudaGraphDestroy(graph_);
    cudaStreamDestroy(stream_);
    cudaFree(data_);
  }

  float* buffer(int index) const { return data_ + index * items_; }

  /// It follows the launch that came `distance` before it, if any.
  template <class... Arguments>
  void add(std::size_t distance, void (*kernel)(Arguments...),
           std::type_identity_t<Arguments>... arguments) {
    void* addresses[] = {&arguments...};
    const cudaKernelNodeParams launch{reinterpret_cast<void*>(kernel),
                                      dim3(items_ / kGroup),
                                      dim3(kGroup),
                                      0,
                                      addresses,
                                      nullptr};
    const bool follows = nodes_.size() >= distance;
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddKernelNode(&node, graph_,
                                 follows ? &nodes_[nodes_.size() - distance] : nullptr,
                                 follows ? 1 : 0, &launch));
    nodes_.push_back(node);
  }

  void reset() override {
    if (ready_ == nullptr) check(cudaGraphInstantiate(&ready_, graph_, 0));
    check(cudaMemcpy(data_, input_.data(), bytes(), cudaMemcpyHostToDevice));
    check(cudaDeviceSynchronize());
  }
  void run() override {
    check(cudaGraphLaunch(ready_, stream_));
    check(cudaStreamSynchronize(stream_));
  }
  std::vector<std::uint32_t> result() override {
    std::vector<std::uint32_t> words(input_.size());
    check(cudaMemcpy(words.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return words;
  }

 private:
  std::size_t bytes() const { return input_.size() * sizeof(float); }

  int items_;
  std::vector<float> input_;
  float* data_ = nullptr;
  cudaStream_t stream_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t ready_ = nullptr;
  std::vector<cudaGraphNode_t> nodes_;
};

std::unique_ptr<Contender> chains(int count, int rounds) {
  auto graph = std::make_unique<CudaGraph>(count, kGroup);
  for (int task = 0; task < kTasks; ++task)
    graph->add(count, spin, graph->buffer(task % count), rounds);
  return graph;
}

std::unique_ptr<Contender> stencil(int items) {
  auto graph = std::make_unique<CudaGraph>(2, items);
  for (int step = 0; step < kTasks; ++step)
    graph->add(1, blur, graph->buffer(step % 2), graph->buffer(1 - step % 2), items);
  return graph;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::run_main(argc, argv, [] { bench::replay_shapes({bench::chains, bench::stencil}); });
}
