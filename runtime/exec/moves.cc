#include "runtime/exec/moves.h"

#include <array>
#include <utility>

#include "runtime/exec/commands.h"

namespace clweave::exec {
namespace {

Region region_in(const Copy& copy, const Move& move) {
  return {copy.record.get(), move.first_row.begin, move.first_row.size(), move.rows, move.pitch};
}

// As small as may be, as a use of the parent waits for every task on any of its sub-buffers.
graph::ByteRange window_in(const Copy& copy, const opencl::Device& device, graph::ByteRange bytes) {
  if (copy.contents().layout.place != Place::device) return {};
  if (device.quirks.sub_buffers_may_overlap) {
    return {bytes.begin - (bytes.begin - copy.range().begin) % device.alignment, bytes.end};
  }
  const auto after = copy.windows.upper_bound(bytes.begin);
  if (after == copy.windows.begin() || std::prev(after)->second < bytes.end) return copy.range();
  return {std::prev(after)->first, std::prev(after)->second};
}

Task zeros_for(const Copy& to, const Move& move, const opencl::Device& device) {
  if (move.first_row == to.range()) return zero_task(*to.record);
  static constexpr std::array<std::byte, sizeof(cl_uint)> kZeros{};
  const bool has_words = (move.first_row.begin | move.first_row.end) % kZeros.size() == 0;
  return fill_task(device, "zero " + to.owner->layout.name, region_in(to, move),
                   std::span(kZeros).first(has_words ? kZeros.size() : 1));
}

}  // namespace

bool Move::extend(const Copy* source, graph::ByteRange run, bool allows_rows) {
  if (source != from) return false;
  if (rows == 1 && run.begin == first_row.end) {
    first_row.end = run.end;
    return true;
  }
  if (!allows_rows || run.size() != first_row.size()) return false;
  if (rows == 1) pitch = run.begin - first_row.begin;
  if (run.begin != first_row.begin + rows * pitch) return false;
  ++rows;
  return true;
}

Task task_for(const Move& move, const Copy& to, const opencl::Device& device, std::string name) {
  Task task = move.from == nullptr ? zeros_for(to, move, device)
                                   : copy_task(device, std::move(name), region_in(*move.from, move),
                                               region_in(to, move));
  const graph::ByteRange bounds = region_in(to, move).bounds();
  task.uses[task.uses.size() - move.rows].window = window_in(to, device, bounds);
  if (move.from != nullptr) task.uses[0].window = window_in(*move.from, device, bounds);
  for (Use& use : task.uses) use.contents = use.buffer->current.get();
  task.command()->survives = Command::Survives::anything;
  task.command()->is_move = true;
  return task;
}

}  // namespace clweave::exec
