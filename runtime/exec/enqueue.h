// Turns a task whose storage is bound into driver calls. Each throws if the driver refuses.
#pragma once

#include "runtime/exec/commands.h"
#include "runtime/exec/site.h"
#include "runtime/exec/task.h"
#include "runtime/exec/turn.h"
#include "runtime/opencl/memory.h"

namespace clweave::exec {

[[gnu::cold]] void zero_new_buffers(const Task& task, Turn& turn);
[[gnu::cold]] void set_rare_argument(opencl::Kernel& kernel, cl_uint index, const Launch& launch,
                                     const Use* uses, const opencl::Memory& placeholder);
void enqueue_command(const Task& task, Turn& turn, Counters& counters);

template <class GetPlaceholder>
void set_argument(opencl::Kernel& kernel, cl_uint index, const KernelArgument& argument,
                  const Launch& launch, const Use* uses, GetPlaceholder placeholder) {
  if (argument.kind == KernelArgument::Kind::buffer) {
    kernel.set_memory(index, *uses[argument.data].memory);
  } else if (argument.kind == KernelArgument::Kind::word) {
    kernel.set_word(index, argument.data, argument.size);
  } else {
    set_rare_argument(kernel, index, launch, uses, placeholder());
  }
}

inline void enqueue_launch(const Task& task, const Launch& launch, const Sites& sites,
                           const plan::DeviceId& device, Turn& turn) {
  const auto placeholder = [&]() -> const opencl::Memory& { return sites[device].placeholder; };
  opencl::Kernel& kernel = launch.kernel().kernel;
  const Use* uses = task.uses.data();
  cl_uint index = 0;
  for (const KernelArgument& argument : launch.arguments) {
    set_argument(kernel, index++, argument, launch, uses, placeholder);
  }
  turn.last([&](const opencl::Enqueue& enqueue) { enqueue.kernel(kernel.handle(), launch.grid); });
}

}  // namespace clweave::exec
