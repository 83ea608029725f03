#include "runtime/exec/enqueue.h"

namespace clweave::exec {

void zero_new_buffers(const Task& task, Turn& turn) {
  for (const Use& use : task.uses) {
    if (!use.zeroes_first) continue;
    turn.first([&](const opencl::Enqueue& enqueue) { enqueue_zeros(use, enqueue); });
  }
}

void set_rare_argument(opencl::Kernel& kernel, cl_uint index, const Launch& launch, const Use* uses,
                       const opencl::Memory& placeholder) {
  const KernelArgument& argument = launch.arguments[index];
  if (argument.kind == KernelArgument::Kind::bytes ||
      argument.kind == KernelArgument::Kind::sampler) {
    kernel.set_bytes(index, {&launch.values[argument.data], argument.size});
  } else if (argument.kind == KernelArgument::Kind::host_value) {
    kernel.set_bytes(index, {uses[argument.data].host(), argument.size});
  } else if (argument.kind == KernelArgument::Kind::local) {
    kernel.set_local(index, argument.data);
  } else if (argument.kind == KernelArgument::Kind::placeholder) {
    kernel.set_memory(index, placeholder);
  } else {
    kernel.set_memory(index, opencl::Memory());
  }
}

void enqueue_command(const Task& task, Turn& turn, Counters& counters) {
  const Command& command = *task.command();
  turn.wait_for(command.foreign);
  turn.last([&](const opencl::Enqueue& enqueue) {
    command.enqueue({task.uses.data(), task.uses.size()}, enqueue);
  });
  if (command.traffic != nullptr) counters.*command.traffic += command.bytes;
}

}  // namespace clweave::exec
