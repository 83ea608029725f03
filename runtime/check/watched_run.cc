#include "runtime/check/watched_run.h"

#include <clweave/error.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "runtime/check/accesses.h"
#include "runtime/opencl/copy.h"

namespace clweave::check {
namespace {

using opencl::Parameter;

// An argument that has nothing to touch points far from all memory, and from the next such one.
constexpr std::int64_t kFarApart = std::int64_t{1} << 38;
constexpr std::size_t kGroup = 64;

detail::Grid in_fixed_groups(const opencl::Device& device, detail::Grid grid) {
  const std::size_t group = std::min(kGroup, device.max_group_extent[0]);
  grid.global.values[0] = (grid.global.values[0] + group - 1) / group * group;
  grid.local = detail::Extent(group, 1, 1);
  grid.local.dimensions = grid.global.dimensions;
  return grid;
}

TableRow::Space space_of(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::image) return TableRow::kImage;
  return parameter.kind == Parameter::Kind::constant ? TableRow::kConstant : TableRow::kGlobal;
}

TableRow row_for(const Declaration& declared, const Parameter& parameter, exec::Uses uses) {
  TableRow row{};
  row.space = space_of(parameter);
  row.element_size = declared.element_size;
  row.marks = TableRow::kNoMarks;
  if (!declared.use) {
    row.offset = declared.buffer ? kFarApart * (declared.argument + 1) : 0;
    // Constant data may have addresses near null.
    row.bytes = declared.buffer || row.space == TableRow::kGlobal ? kFarApart / 2 : 0;
    return row;
  }
  const auto& extent = uses[*declared.use].contents->layout.image.extent;
  row.offset = offset_of(declared, uses);
  row.bytes = declared.view.size();
  row.allows = writes(declared.mode) ? kRead | kWrite : kRead;
  row.first = declared.first;
  row.row_bytes = declared.row_bytes;
  row.rows = declared.rows;
  row.pitch = declared.pitch;
  row.item_bytes = declared.item_bytes;
  row.item_pitch = declared.item_pitch;
  row.mark_shift = std::countr_zero(declared.element_size);
  row.image_width = extent[0];
  row.image_height = extent[1];
  return row;
}

std::int64_t allowed_elsewhere(exec::Uses uses) {
  std::int64_t how = 0;
  for (const exec::Use& use : uses) {
    if (is_other_buffer(use)) how |= writes(use.mode) ? kRead | kWrite : kRead;
  }
  return how;
}

// What another argument writes into the same bytes would not be marked.
bool can_be_marked(const Job& job, const Declaration& declared, exec::Uses uses) {
  return declared.use && declared.mode == AccessMode::overwrite &&
         std::ranges::none_of(job.declarations, [&](const Declaration& other) {
           return other.may_write() && share_elements(declared, other, uses);
         });
}

}  // namespace

WatchedRun::WatchedRun(const Bench& bench, opencl::Kernel scan)
    : bench_(bench), scan_(std::move(scan)) {}

std::vector<TableRow> WatchedRun::rows_for(const Job& job, exec::Uses uses) {
  std::vector<TableRow> rows;
  std::size_t marks = 0;
  for (const Declaration& declared : job.declarations) {
    TableRow& row =
        rows.emplace_back(row_for(declared, job.signature().parameters[declared.argument], uses));
    const std::size_t count = ((row.rows - 1) * row.pitch + row.row_bytes) >> row.mark_shift;
    if (can_be_marked(job, declared, uses) && marks + count <= bench_.device.max_buffer_bytes) {
      row.marks = std::exchange(marks, marks + count);
    }
  }
  if (marks > mark_count_) {
    mark_count_ = std::min(std::bit_ceil(marks), bench_.device.max_buffer_bytes);
    marks_ = opencl::Memory(bench_.device, mark_count_);
    mark_ = 0;
  }
  if (marks != 0 && (mark_ == 0 || ++mark_ == 0)) {
    const std::array<std::byte, 4> zeros{};
    bench_.enqueue().fill(
        marks_.handle(), 0, mark_count_,
        std::span(zeros).first(mark_count_ % zeros.size() == 0 ? zeros.size() : 1));
    mark_ = 1;
  }
  return rows;
}

void WatchedRun::send_table(const Job& job, exec::Uses uses, const std::vector<TableRow>& rows) {
  const detail::Extent& global = job.launch.grid.global;
  TableHead head{{1, 1, 1}, {1, 1, 1}, mark_, allowed_elsewhere(uses)};
  std::copy_n(global.values.begin(), global.dimensions, head.global_size.begin());
  std::copy_n(job.given.values.begin(), job.given.dimensions, head.range.begin());
  std::vector<std::byte> table(sizeof head +
                               sizeof(TableRow) * std::max<std::size_t>(rows.size(), 1));
  std::memcpy(table.data(), &head, sizeof head);
  std::ranges::copy(std::as_bytes(std::span(rows)), table.begin() + sizeof head);
  if (table.size() > sent_.size()) {
    table_ = opencl::Memory(bench_.device, table.size());
  } else if (std::equal(table.begin(), table.end(), sent_.begin())) {
    return;
  }
  sent_.resize(std::max(sent_.size(), table.size()));
  std::ranges::copy(table, sent_.begin());
  opencl::copy(bench_.enqueue(), {.host = sent_.data()}, {.memory = table_.handle()}, table.size(),
               1);
}

void WatchedRun::set_own_arguments(opencl::Kernel& kernel, cl_uint first) const {
  kernel.set_memory(first, table_);
  kernel.set_memory(first + 1, bench_.notes);
  kernel.set_memory(first + 2, marks_);
}

void WatchedRun::scan(const TableRow& row, cl_int index) {
  const Range elements(row.row_bytes / row.element_size, row.rows);
  set_own_arguments(scan_, 0);
  scan_.set_bytes(3, std::as_bytes(std::span(&index, 1)));
  bench_.enqueue().kernel(scan_.handle(), in_fixed_groups(bench_.device, elements.grid()));
}

Complaints WatchedRun::collect(const Job& job) {
  std::vector<Findings> found(std::max<std::size_t>(job.declarations.size(), 1));
  bench_.read(bench_.notes, kSinkBytes, std::as_writable_bytes(std::span(found)));
  Complaints complaints;
  for (std::size_t row = 0; row < job.declarations.size(); ++row) {
    const auto first = std::ranges::find_if(
        found[row], [](std::int32_t element) { return element != kNothingFound; });
    if (first == found[row].end()) continue;
    complaints.push_back(describe(job, job.declarations[row],
                                  static_cast<Fault>(first - found[row].begin()), *first));
    clean_rows_ = 0;
  }
  return complaints;
}

std::optional<Complaints> WatchedRun::run(const Job& job, exec::Uses uses) {
  const std::vector<TableRow> rows = rows_for(job, uses);
  send_table(job, uses, rows);
  if (rows.size() > clean_rows_) {
    const std::int32_t zero = 0;
    bench_.enqueue().fill(bench_.notes.handle(), 0, kSinkBytes, std::as_bytes(std::span(&zero, 1)));
    bench_.enqueue().fill(bench_.notes.handle(), kSinkBytes, sizeof(Findings) * rows.size(),
                          std::as_bytes(std::span(&kNothingFound, 1)));
    clean_rows_ = rows.size();
  }

  CheckedKernel& checked = *job.kernel->checked;
  opencl::Event launch;
  try {
    const std::scoped_lock lock(checked.mutex);
    bench_.set_arguments(*checked.kernel, job, uses);
    set_own_arguments(*checked.kernel, job.launch.arguments.size());
    opencl::Enqueue{.queue = bench_.enqueue().queue, .event = &launch()}.kernel(
        checked.kernel->handle(),
        checked.may_be_padded ? in_fixed_groups(bench_.device, job.launch.grid) : job.launch.grid);
  } catch (const Error& error) {
    if (error.code() != CL_OUT_OF_RESOURCES && error.code() != CL_INVALID_WORK_GROUP_SIZE) throw;
    bench_.finish();
    return std::nullopt;
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (rows[index].marks != TableRow::kNoMarks) scan(rows[index], index);
  }
  Complaints complaints = collect(job);
  // NVIDIA may call it unfinished even now.
  opencl::check(std::min(opencl::status_of(launch()), CL_COMPLETE), "a command on the device");
  return complaints;
}

}  // namespace clweave::check
