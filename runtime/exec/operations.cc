#include "runtime/exec/operations.h"

#include <array>
#include <utility>
#include <variant>

namespace clweave::exec {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// Only has to tell light from heavy, so one figure serves for fills and transfers on any device.
plan::Duration time_to_move(std::size_t bytes) {
  constexpr std::size_t kBytesPerNanosecond = 20;
  return plan::Duration(bytes / kBytesPerNanosecond);
}

cl_mem memory_of(const Use& use) { return use.buffer->storage->memory.handle(); }

[[gnu::cold, gnu::noinline]] void zero(const Use& use, const opencl::Enqueue& enqueue) {
  // Drivers fill words much faster than bytes, and storage is rarely an odd size.
  static constexpr std::array<std::byte, 4> kZeros{};
  const std::size_t width = use.buffer->storage->capacity % kZeros.size() == 0 ? kZeros.size() : 1;
  const std::size_t bytes = (use.buffer->bytes + width - 1) / width * width;
  enqueue.fill(memory_of(use), 0, bytes, std::span(kZeros).first(width));
}

[[gnu::cold, gnu::noinline]] void zero_new_buffers(const Task& task, Turn& turn) {
  for (const Use& use : task.uses) {
    if (use.zeroes_first) turn.first([&](const opencl::Enqueue& enqueue) { zero(use, enqueue); });
  }
}

[[gnu::cold, gnu::noinline]] void set_rare_argument(const Launch& launch, cl_uint index,
                                                    const opencl::Memory& placeholder) {
  opencl::Kernel& kernel = launch.kernel->kernel;
  const KernelArgument& argument = launch.arguments[index];
  if (argument.kind == KernelArgument::Kind::bytes) {
    kernel.set_bytes(index, {&launch.values[argument.data], argument.size});
  } else if (argument.kind == KernelArgument::Kind::local) {
    kernel.set_local(index, argument.data);
  } else {
    const bool is_null = argument.kind == KernelArgument::Kind::null_pointer;
    kernel.set_memory(index, is_null ? nullptr : &placeholder);
  }
}

void set_arguments(const Task& task, const Launch& launch, const opencl::Memory& placeholder) {
  opencl::Kernel& kernel = launch.kernel->kernel;
  cl_uint index = 0;
  for (const KernelArgument& argument : launch.arguments) {
    if (argument.kind == KernelArgument::Kind::buffer) {
      kernel.set_memory(index, &task.uses[argument.data].buffer->storage->memory);
    } else if (argument.kind == KernelArgument::Kind::word) {
      kernel.set_word(index, argument.data, argument.size);
    } else {
      set_rare_argument(launch, index, placeholder);
    }
    ++index;
  }
}

}  // namespace

std::string name_of(const Task& task) {
  const auto on_buffer = [&](const char* verb) { return verb + task.uses[0].buffer->name; };
  return std::visit(
      Overloaded{[](const Launch& launch) { return launch.kernel->kernel.signature().name; },
                 [&](const Zero&) { return on_buffer("zero "); },
                 [&](const Upload&) { return on_buffer("upload "); },
                 [&](const Download&) { return on_buffer("download "); }},
      task.operation);
}

void estimate_moves(const Task& task, plan::Demand& demand) {
  if (!std::holds_alternative<Launch>(task.operation)) {
    demand.cost = time_to_move(task.uses[0].bytes.size());
    demand.is_transfer = !std::holds_alternative<Zero>(task.operation);
    demand.is_watched = std::holds_alternative<Download>(task.operation);
  }
  for (const Use& use : task.uses) {
    if (use.zeroes_first) demand.cost += time_to_move(use.buffer->bytes);
  }
}

[[gnu::flatten]] void enqueue(const Task& task, const opencl::Memory& placeholder, Turn& turn) {
  if (task.has_first_use) zero_new_buffers(task, turn);
  turn.last([&](const opencl::Enqueue& enqueue) {
    std::visit(Overloaded{[&](const Launch& launch) {
                            set_arguments(task, launch, placeholder);
                            enqueue.kernel(launch.kernel->kernel.handle(), launch.grid);
                          },
                          [&](const Zero&) { zero(task.uses[0], enqueue); },
                          [&](const Upload& upload) {
                            const Use& to = task.uses[0];
                            enqueue.write(memory_of(to), to.bytes.begin, upload.from.bytes);
                          },
                          [&](const Download& download) {
                            const Use& from = task.uses[0];
                            enqueue.read(memory_of(from), from.bytes.begin, download.through.bytes);
                          }},
               task.operation);
  });
}

Watch hand_over(Task& task, plan::Stamp stamp, const std::shared_ptr<EventPool>& events) {
  Watch watch;
  std::visit(
      Overloaded{[&](Launch& launch) {
                   launch.kernel->costs.expect_sample(launch.magnitude);
                   watch.sample = {launch.kernel, launch.magnitude};
                 },
                 [](Zero&) {}, [&](Upload& upload) { upload.from.storage->last_use.add(stamp); },
                 [&](Download& download) {
                   download.outcome->follow(events, stamp);
                   watch.bytes = download.through.bytes.size();
                   watch.on_finished = [download = std::move(download)](Cause cause) mutable {
                     try {
                       if (!cause) download.receive(download.through.bytes);
                     } catch (...) {
                       cause = std::make_shared<Failure>(std::current_exception());
                     }
                     download.receive = nullptr;  // Lets the future move its value out.
                     download.outcome->finish(cause);
                   };
                 }},
      task.operation);
  return watch;
}

void abandon(Task& task, const Cause& cause) {
  if (auto* download = std::get_if<Download>(&task.operation)) download->outcome->finish(cause);
}

}  // namespace clweave::exec
