#include "runtime/exec/commands.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "runtime/memory/parallel_copy.h"
#include "runtime/opencl/copy.h"

namespace clweave::exec {
namespace {

opencl::CopyEnd end_of(const Use& use, std::size_t pitch) {
  const Layout& layout = use.contents->layout;
  return {.host = use.contents->host,
          .memory = use.memory != nullptr ? use.memory->handle() : nullptr,
          .image = layout.place == Place::image ? &layout.image : nullptr,
          .offset = use.bytes.begin - use.window.begin,
          .pitch = pitch};
}

graph::ByteRange copy_window(const opencl::Device& device, const Region& end, const Region& other) {
  const Place place = other.buffer->layout.place;
  const bool is_shaped = place == Place::image || (place == Place::device && end.rows != 1);
  const bool needs_parent = is_shaped && device.quirks.shaped_copies_need_parents;
  return window_over(device, *end.buffer, (needs_parent ? Region::of(*end.buffer) : end).bounds());
}

void copy_on_host(Uses uses, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    memory::parallel_copy(uses[rows + row].host(), uses[row].host(), uses[row].bytes.size());
  }
}

void set_sides(Command& command, bool is_from_host, bool is_to_host) {
  command.writes_to_host = is_to_host && !is_from_host;
  if (is_from_host == is_to_host) {
    command.kind = is_to_host ? Command::Kind::host : Command::Kind::device;
    command.traffic = &Counters::bytes_copied;
  } else {
    command.kind = Command::Kind::transfer;
    command.traffic = is_from_host ? &Counters::bytes_uploaded : &Counters::bytes_downloaded;
  }
  if (command.kind == Command::Kind::host) command.shown_as = TracedTask::Kind::transfer;
}

void fill_on_host(const Use& to, std::span<const std::byte> pattern) {
  std::memcpy(to.host(), pattern.data(), pattern.size());
  for (std::size_t done = pattern.size(); done < to.bytes.size(); done *= 2) {
    memory::parallel_copy(to.host() + done, to.host(), std::min(done, to.bytes.size() - done));
  }
}

}  // namespace

graph::ByteRange window_over(const opencl::Device& device, const BufferRecord& buffer,
                             graph::ByteRange bytes) {
  if (buffer.layout.place != Place::device) return {};
  const graph::ByteRange aligned{bytes.begin - bytes.begin % device.alignment, bytes.end};
  const graph::ByteRange all{0, buffer.layout.bytes};
  if (device.quirks.sub_buffers_may_overlap || buffer.layout.is_never_whole || aligned == all)
    return aligned;
  return buffer.windows.claim(aligned).value_or(all);
}

bool has_exact_window(const opencl::Device& device, const BufferRecord& buffer,
                      graph::ByteRange bytes) {
  return bytes.begin % device.alignment == 0 &&
         (device.quirks.sub_buffers_may_overlap || buffer.layout.is_never_whole ||
          buffer.windows.claim(bytes) == bytes);
}

void add_uses(Task& task, const Region& region, AccessMode mode, graph::ByteRange window) {
  for (std::size_t row = 0; row < region.rows; ++row) {
    const std::size_t begin = region.begin + row * region.pitch;
    task.uses.push_back({.buffer = region.buffer,
                         .bytes = {begin, begin + region.row_bytes},
                         .mode = mode,
                         .window = row == 0 ? window : graph::ByteRange{}});
  }
  task.needs_binding = true;
}

plan::Duration time_to_move(std::size_t bytes) {
  constexpr std::size_t kBytesPerNanosecond = 20;
  return plan::Duration(bytes / kBytesPerNanosecond);
}

Task copy_task(const opencl::Device& device, std::string name, const Region& from,
               const Region& to) {
  const std::size_t rows = from.rows;
  const auto enqueue = [rows, quirks = device.quirks, from_pitch = from.pitch, to_pitch = to.pitch](
                           Uses uses, const opencl::Enqueue& queue) {
    opencl::copy(queue, end_of(uses[0], from_pitch), end_of(uses[rows], to_pitch),
                 uses[0].bytes.size(), rows, quirks);
  };
  Task task({.name = std::move(name),
             .reach = Command::Reach::either_side,
             .cost = time_to_move(from.row_bytes * rows),
             .enqueue = enqueue,
             .call = [rows](Uses uses, cl_command_queue /*queue*/) { copy_on_host(uses, rows); },
             .bytes = from.row_bytes * rows});
  add_uses(task, from, AccessMode::read, copy_window(device, from, to));
  add_uses(task, to, AccessMode::overwrite, copy_window(device, to, from));
  set_sides(*task.command(), from.is_on_host(), to.is_on_host());
  return task;
}

void settle_sides(Task& task) {
  const auto is_on_host = [](const Use& use) {
    return use.contents->layout.place == Place::host || use.contents->layout.place == Place::none;
  };
  const Use& target = *std::ranges::find_if(task.uses, writes, &Use::mode);
  set_sides(*task.command(), is_on_host(task.uses[0]), is_on_host(target));
}

Task fill_task(const opencl::Device& device, std::string name, const Region& to,
               std::span<const std::byte> pattern) {
  const auto kept = std::make_shared<const std::vector<std::byte>>(pattern.begin(), pattern.end());
  const auto enqueue = [kept](Uses uses, const opencl::Enqueue& queue) {
    const opencl::CopyEnd end = end_of(uses[0], 0);
    queue.fill(end.memory, end.offset, uses[0].bytes.size(), *kept);
  };
  Task task(
      {.name = std::move(name),
       .reach = Command::Reach::either_side,
       .cost = time_to_move(to.row_bytes),
       .enqueue = enqueue,
       .call = [kept](Uses uses, cl_command_queue /*queue*/) { fill_on_host(uses[0], *kept); }});
  add_uses(task, to, AccessMode::overwrite, window_over(device, *to.buffer, to.bounds()));
  set_sides(*task.command(), to.is_on_host(), to.is_on_host());
  return task;
}

Task zero_task(BufferRecord& buffer) {
  const std::string name = "zero " + buffer.layout.name;
  const auto enqueue = [](Uses uses, const opencl::Enqueue& to) { enqueue_zeros(uses[0], to); };
  const auto clear = [](Uses uses) { std::memset(uses[0].host(), 0, uses[0].bytes.size()); };
  Task task =
      buffer.layout.place == Place::host
          ? host_task(name, clear)
          : Task({.name = name, .cost = time_to_move(buffer.layout.bytes), .enqueue = enqueue});
  add_uses(task, Region::of(buffer), AccessMode::overwrite);
  task.command()->survives = Command::Survives::cancelling;
  return task;
}

void enqueue_zeros(const Use& use, const opencl::Enqueue& enqueue) {
  static constexpr std::array<std::byte, sizeof(cl_float4)> kZeros{};
  const Contents& contents = *use.contents;
  if (contents.layout.place == Place::image) {
    return opencl::fill_image(enqueue, contents.memory->handle(), contents.layout.image,
                              kZeros.data());
  }
  // Drivers fill words much faster than bytes, and storage is rarely an odd size.
  const std::size_t width = contents.storage->capacity % sizeof(cl_uint) == 0 ? sizeof(cl_uint) : 1;
  const std::size_t bytes = (contents.layout.bytes + width - 1) / width * width;
  enqueue.fill(contents.memory->handle(), 0, bytes, std::span(kZeros).first(width));
}

Task map_task(BufferRecord& buffer, AccessMode mode, BufferRecord& mapping) {
  Task task({.name = "map " + buffer.layout.name,
             .reach = Command::Reach::mapping,
             .writes_to_host = true,
             .traffic = &Counters::bytes_downloaded,
             .bytes = mode == AccessMode::overwrite ? 0 : buffer.layout.bytes});
  task.command()->enqueue = [mode](Uses uses, const opencl::Enqueue& enqueue) {
    uses[1].contents->host = enqueue.map(uses[0].memory->handle(), uses[0].bytes.size(), mode);
  };
  add_uses(task, Region::of(buffer), mode);
  task.uses[0].ignores_spoilage = true;
  add_uses(task, Region::of(mapping), AccessMode::overwrite);
  return task;
}

Task unmap_task(BufferRecord& buffer, AccessMode mode, BufferRecord& mapping) {
  Task task({.name = "unmap " + buffer.layout.name,
             .survives = Command::Survives::anything,
             .traffic = &Counters::bytes_uploaded,
             .bytes = writes(mode) ? buffer.layout.bytes : 0});
  task.command()->enqueue = [](Uses uses, const opencl::Enqueue& enqueue) {
    std::byte* mapped = uses[1].contents->host;
    mapped != nullptr ? enqueue.unmap(uses[0].memory->handle(), mapped) : enqueue.marker();
  };
  add_uses(task, Region::of(buffer), writes(mode) ? AccessMode::write : AccessMode::read);
  task.uses[0].ignores_spoilage = true;
  add_uses(task, Region::of(mapping), AccessMode::write);
  return task;
}

Task marker_task(std::string name) {
  return Task({.name = std::move(name),
               .reach = Command::Reach::nothing,
               .enqueue = [](Uses /*uses*/, const opencl::Enqueue& enqueue) { enqueue.marker(); }});
}

Task foreign_task(std::string name, const opencl::Event& event) {
  Task task = marker_task(std::move(name));
  Command& command = *task.command();
  command.foreign = event;
  // Such work may take any time, so nothing unrelated should queue behind the wait for it.
  command.cost = std::chrono::microseconds(50);
  command.call = [event, name = command.name](Uses /*uses*/, cl_command_queue /*queue*/) {
    opencl::check(opencl::status_of(event()), (name + ": the event").c_str());
  };
  return task;
}

Task host_task(std::string name, std::function<void(Uses)> call) {
  return Task(
      {.name = std::move(name),
       .kind = Command::Kind::host,
       .call = [call = std::move(call)](Uses uses, cl_command_queue /*queue*/) { call(uses); }});
}

Task staging_task(std::string name, std::function<void(Uses)> call) {
  Task task = host_task(std::move(name), std::move(call));
  task.command()->shown_as = TracedTask::Kind::transfer;
  return task;
}

}  // namespace clweave::exec
