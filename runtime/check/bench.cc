#include "runtime/check/bench.h"

#include "runtime/check/device_code.h"
#include "runtime/exec/enqueue.h"
#include "runtime/opencl/copy.h"

namespace clweave::check {

Bench::Bench(const opencl::Device& device)
    : device(device),
      notes(device, kSinkBytes + sizeof(Findings) * (device.max_argument_bytes / sizeof(cl_uint))),
      queue_(opencl::create_queue(device, opencl::QueueKind::in_order)) {}

void Bench::await(const opencl::Event& event) const {
  opencl::flush(queue_);
  opencl::wait_for(event(), device.quirks);
  opencl::check(opencl::status_of(event()), "a command on the device");
}

void Bench::read(const opencl::Memory& from, std::size_t offset, std::span<std::byte> into) const {
  opencl::Event event;
  opencl::copy({.queue = queue_(), .event = &event()}, {.memory = from.handle(), .offset = offset},
               {.host = into.data()}, into.size(), 1);
  await(event);
}

void Bench::write(const opencl::Memory& to, std::size_t offset,
                  std::span<const std::byte> bytes) const {
  opencl::Event event;
  opencl::copy({.queue = queue_(), .event = &event()},
               {.host = const_cast<std::byte*>(bytes.data())},  // A source is only read.
               {.memory = to.handle(), .offset = offset}, bytes.size(), 1);
  await(event);
}

void Bench::set_arguments(opencl::Kernel& kernel, const Job& job, exec::Uses uses) const {
  for (cl_uint index = 0; index < job.launch.arguments.size(); ++index) {
    const exec::KernelArgument& argument = job.launch.arguments[index];
    if (argument.kind != exec::KernelArgument::Kind::loaded_value) {
      exec::set_argument(kernel, index, argument, job.launch, uses.data(),
                         [this]() -> const opencl::Memory& { return notes; });
      continue;
    }
    const exec::Use& use = uses[argument.data];
    std::vector<std::byte> value(argument.size);
    read(*use.memory, use.bytes.begin - use.window.begin, value);
    kernel.set_bytes(index, value);
  }
}

}  // namespace clweave::check
