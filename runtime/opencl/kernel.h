#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "runtime/opencl/driver.h"
#include "runtime/opencl/memory.h"
#include "runtime/opencl/signature.h"

namespace clweave::opencl {

/// A driver kernel that remembers its arguments, so that a launch sets only those that changed.
/// Setting them and enqueueing must happen under one lock.
class Kernel {
 public:
  Kernel(cl::Kernel handle, Signature signature)
      : handle_(std::move(handle)),
        signature_(std::move(signature)),
        arguments_(signature_.parameters.size()) {}

  [[nodiscard]] cl_kernel handle() const { return handle_(); }
  [[nodiscard]] const Signature& signature() const { return signature_; }

  /// A value of up to eight bytes, at the start of `bits`.
  void set_word(cl_uint index, std::uint64_t bits, std::size_t size) {
    set(index, {bits, size}, size, &bits);
  }

  void set_bytes(cl_uint index, std::span<const std::byte> value) {
    arguments_[index] = {};
    check(clSetKernelArg(handle_(), index, value.size(), value.data()), "clSetKernelArg");
  }

  void set_memory(cl_uint index, const Memory& memory) {
    cl_mem handle = memory.handle();
    set(index, {memory.id(), kMemory}, sizeof(cl_mem), &handle);
  }

  void set_local(cl_uint index, std::size_t bytes) { set(index, {bytes, kLocal}, bytes, nullptr); }

 private:
  // Tags beside the sizes 1 to 8.
  static constexpr std::size_t kMemory = 9;
  static constexpr std::size_t kLocal = 10;

  struct Known {
    std::uint64_t value = 0;
    std::size_t tag = 0;
    friend bool operator==(Known, Known) = default;
  };

  void set(cl_uint index, Known known, std::size_t size, const void* value) {
    Known& current = arguments_[index];
    if (current == known) return;
    current.tag = 0;
    check(clSetKernelArg(handle_(), index, size, value), "clSetKernelArg");
    current = known;
  }

  cl::Kernel handle_;
  Signature signature_;
  std::vector<Known> arguments_;
};

}  // namespace clweave::opencl
