#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/check/declaration.h"
#include "runtime/opencl/device.h"
#include "runtime/opencl/kernel.h"
#include "runtime/opencl/queue.h"

namespace clweave::check {

/// What a check has found, one line for each argument. Empty for an honest launch.
using Complaints = std::vector<std::string>;

/// A queue on which a worker runs one checked launch at a time, and waits for it.
class Bench {
 public:
  explicit Bench(const opencl::Device& device);

  [[nodiscard]] opencl::Enqueue enqueue() const { return {queue_()}; }
  /// These return when all on the queue has finished, and throw if the copy has failed.
  void read(const opencl::Memory& from, std::size_t offset, std::span<std::byte> into) const;
  void write(const opencl::Memory& to, std::size_t offset, std::span<const std::byte> bytes) const;
  void finish() const { opencl::finish(queue_); }
  /// Waits for a command on the queue, and throws if it has failed.
  void await(const opencl::Event& event) const;

  /// Sets the arguments as the launch has them. A value in a buffer comes by way of the host.
  void set_arguments(opencl::Kernel& kernel, const Job& job, exec::Uses uses) const;

  const opencl::Device& device;
  /// The sink, then the findings. It is also what a placeholder points to.
  const opencl::Memory notes;

 private:
  opencl::Queue queue_;
};

/// Where a declaration's element 0 is in the memory object of its use.
inline std::size_t offset_of(const Declaration& declared, exec::Uses uses) {
  return declared.view.begin - uses[*declared.use].window.begin;
}

}  // namespace clweave::check
