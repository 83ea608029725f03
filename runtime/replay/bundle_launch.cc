#include "runtime/replay/bundle_launch.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>
#include <utility>

#include "runtime/api/regions.h"
#include "runtime/api/slice_arguments.h"
#include "runtime/api/transfers.h"
#include "runtime/replay/run.h"

namespace clweave::replay {
namespace {

using exec::KernelArgument;
using fuse::Passing;
using plan::Node;
using Words = std::vector<cl_uint>;

constexpr std::size_t kLocalAlignment = 128;
// How far a range may outgrow the one that its bundle was planned for.
constexpr std::size_t kMostGrowth = 4;

void write_range(const SettledRange& range, std::size_t axes, std::span<cl_uint> words) {
  const detail::Grid& grid = range.grid;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    words[axis] = axis < grid.global.dimensions ? grid.global.values[axis] : 1;
    words[axes + axis] = grid.offset.values[axis];
    words[2 * axes + axis] = axis < grid.local.dimensions ? grid.local.values[axis] : 1;
  }
  words[3 * axes] = grid.global.dimensions;
}

void pad_to_load(Words& words) {
  words.resize((words.size() + fuse::kWordsPerLoad - 1) / fuse::kWordsPerLoad *
               fuse::kWordsPerLoad);
}

detail::BufferView upload_table(api::State& state, const Words& words) {
  const auto bytes = std::as_bytes(std::span(words));
  detail::BufferView table =
      api::view_of(state.executor.create_buffer({"bundle table", bytes.size()}));
  api::Batch batch(state);
  add_upload(batch, table, bytes, sizeof(cl_uint));
  batch.submit();
  return table;
}

// Up to the buffers, which the caller adds before `end_arguments`.
exec::Task begin_task(const BundleKernels::Kernel& kernel, const detail::Grid& grid,
                      const detail::BufferView& table, std::span<const cl_uint> live,
                      std::size_t local_bytes) {
  exec::Task task(kernel.record, grid);
  exec::Launch& launch = *task.launch();
  task.uses.push_back({table.record.get(), {0, table.bytes}, AccessMode::read});
  launch.arguments.push_back({KernelArgument::Kind::buffer, 0, 0});
  const auto bytes = std::as_bytes(live);
  launch.values.assign(bytes.begin(), bytes.end());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(cl_uint16)) {
    launch.arguments.push_back({KernelArgument::Kind::bytes, sizeof(cl_uint16), at});
  }
  launch.arguments.push_back(
      {KernelArgument::Kind::local, 0, std::max(local_bytes, kLocalAlignment)});
  return task;
}

void end_arguments(const BundleKernels::Kernel& kernel, std::size_t buffers, exec::Task& task) {
  auto& arguments = task.launch()->arguments;
  arguments.insert(arguments.end(), kernel.text.buffers - buffers,
                   {KernelArgument::Kind::null_pointer, 0, 0});
  arguments.insert(arguments.end(), kernel.text.buffers + 1,
                   {KernelArgument::Kind::word, sizeof(cl_ulong), 0});
}

}  // namespace

// Writes the table, and notes what the launch must pass.
class BundleLaunch::Table {
 public:
  Table(BundleLaunch& launch, const Script& script, const Lowering& lowering,
        const BundleKernels& kernels, std::span<const std::size_t> items)
      : launch_(launch), script_(script), lowering_(lowering), kernels_(kernels), items_(items) {}

  void find_buffers(const plan::Bundle& bundle) {
    plan::Nodes units;
    for (const plan::Nodes& strand : bundle)
      units.insert(units.end(), strand.begin(), strand.end());
    std::ranges::sort(units);
    std::vector<FootprintSum> sums;
    for (const Node unit : units) {
      const Call& call = *lowering_.units[unit].call;
      // A task's own reads come before its writes.
      for (const bool of_reads : {true, false}) {
        for (const Operand& operand : call.operands) {
          if (!operand.is_used() || reads(operand.type.mode) != of_reads) continue;
          const auto [known, is_new] =
              numbers_.try_emplace(lowering_.storage_of(operand.view.root), sums.size());
          if (is_new) {
            launch_.buffers_.push_back({operand.view.root});
            sums.emplace_back();
          }
          sums[known->second].add(operand, script_.tape.is_constant(call.range));
        }
      }
    }
    for (std::size_t index = 0; index < sums.size(); ++index)
      launch_.buffers_[index].footprint = sums[index].total();
  }

  Words write(const plan::Bundle& bundle) {
    Words groups;
    Words steps;
    for (const plan::Nodes& strand : bundle) {
      const cl_uint first = steps.size();
      for (const Node unit : strand) steps.push_back(row_for(unit));
      const cl_uint parts = strand.size() == 1 ? groups_for(strand[0]) : 1;
      for (cl_uint part = 0; part < parts; ++part) {
        groups.insert(groups.end(), {first, static_cast<cl_uint>(steps.size()), part, parts});
      }
    }
    const std::size_t group_size = launch_.kernel_.text.group_size;
    launch_.grid_ =
        Range(groups.size() / fuse::kWordsPerLoad * group_size).local(group_size).grid();
    for (std::size_t at = 0; at < groups.size(); at += fuse::kWordsPerLoad) {
      groups[at] += groups.size();
      groups[at + 1] += groups.size();
    }
    steps.push_back(0);
    pad_to_load(steps);
    for (cl_uint& step : steps) step = (step + groups.size() + steps.size()) / fuse::kWordsPerLoad;
    groups.insert(groups.end(), steps.begin(), steps.end());
    groups.insert(groups.end(), rows_.begin(), rows_.end());
    return groups;
  }

 private:
  [[nodiscard]] cl_uint groups_for(Node unit) const {
    const std::size_t group_size = launch_.kernel_.text.group_size;
    const bool cooperates =
        launch_.kernel_.text.variants[kernels_.seats[unit].variant].kernel->cooperates;
    return group_size == 1 && !cooperates
               ? 1
               : std::max<std::size_t>((items_[unit] + group_size - 1) / group_size, 1);
  }

  cl_uint live_index(std::uint64_t key, Live live, std::size_t words) {
    const auto [known, is_new] = live_places_.try_emplace(key, launch_.live_.size());
    if (is_new) {
      live.first_word = std::exchange(live_words_, live_words_ + words);
      launch_.live_.push_back(live);
    }
    Live& kept = launch_.live_[known->second];
    kept.limit = std::max(kept.limit, live.limit);
    return kept.first_word;
  }

  // Equal rows are stored once, so a repetitive graph finds them in the device's nearest cache.
  cl_uint row_for(Node unit) {
    const Call& call = *lowering_.units[unit].call;
    const fuse::Variant& variant = launch_.kernel_.text.variants[kernels_.seats[unit].variant];
    Words row{kernels_.seats[unit].variant};
    if (variant.has_live_range) {
      const std::size_t most = kMostGrowth * std::max<std::size_t>(items_[unit], 1024);
      row.push_back(live_index(live_key(call.range, variant.axes),
                               {Live::Kind::range, call.range, 0, variant.axes, most},
                               variant.range_words()));
    } else {
      row.resize(2 + 3 * variant.axes);
      write_range(script_.tape.get<SettledRange>(call.range), variant.axes,
                  std::span(row).subspan(1));
      row.resize(1 + variant.range_words());
    }
    const std::vector<std::size_t> locals = local_offsets(script_, call);
    auto local = locals.begin();
    launch_.local_bytes_ = std::max(launch_.local_bytes_, locals.back());
    for (std::size_t index = 0; index < call.operands.size(); ++index) {
      const Operand& operand = call.operands[index];
      const fuse::Variant::Argument& argument = variant.arguments[index];
      if (argument.passing == Passing::value) add_value(row, operand.value, argument);
      if (argument.passing == Passing::local_pointer) row.push_back(*local++);
      if (operand.is_used())
        add_pointer(row, operand.view,
                    call.kernel->kernel.signature().parameters[index].alignment());
    }
    pad_to_load(row);
    const auto [known, is_new] = row_places_.try_emplace(row, rows_.size());
    if (is_new) rows_.insert(rows_.end(), row.begin(), row.end());
    return known->second;
  }

  void add_value(Words& row, ValueId value, const fuse::Variant::Argument& argument) {
    if (argument.is_live)
      return row.push_back(
          live_index(live_key(value), {Live::Kind::value, value, 0}, argument.words));
    row.resize(row.size() + argument.words);
    std::memcpy(&row[row.size() - argument.words], script_.tape.bytes_of(value),
                script_.tape.size_of(value));
  }

  void add_pointer(Words& row, const View& view, std::size_t alignment) {
    const std::size_t number = numbers_.at(lowering_.storage_of(view.root));
    Buffer& buffer = launch_.buffers_[number];
    buffer.alignment = std::max(buffer.alignment, alignment);
    row.push_back(number);
    row.push_back(view.is_exact
                      ? view.bounds.begin - buffer.footprint.hull.begin
                      : live_index(live_key(lowering_, view),
                                   {Live::Kind::offset, view.span, 0, number, alignment}, 1));
  }

  BundleLaunch& launch_;
  const Script& script_;
  const Lowering& lowering_;
  const BundleKernels& kernels_;
  std::span<const std::size_t> items_;
  std::map<std::uint32_t, std::size_t> numbers_;  // Of the buffers, by storage.
  std::map<std::uint64_t, std::size_t> live_places_;
  std::size_t live_words_ = 0;
  std::map<Words, cl_uint> row_places_;
  Words rows_;
};

BundleLaunch::BundleLaunch(api::State& state, const Script& script, const Lowering& lowering,
                           const BundleKernels& kernels, const plan::Bundle& bundle,
                           std::span<const std::size_t> items)
    : kernel_(kernels.kernels[*kernels.seats[bundle[0][0]].kernel]) {
  Table table(*this, script, lowering, kernels, items);
  table.find_buffers(bundle);
  table_ = upload_table(state, table.write(bundle));
  is_fixed_ = live_.empty() && std::ranges::all_of(buffers_, [&](const Buffer& buffer) {
                return script.roots[buffer.root].kind == Root::Kind::captured;
              });
}

bool BundleLaunch::write_live(const Live& live, const Run& run, std::span<cl_uint> words) const {
  if (live.kind == Live::Kind::value) {
    const auto bytes = run.bytes_of(live.value);
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return true;
  }
  if (live.kind == Live::Kind::range) {
    const auto range = run.get<SettledRange>(live.value);
    write_range(range, live.which, words);
    return range.items <= live.limit && fits_in_row(range);
  }
  const std::size_t offset = run.get<Span>(live.value).offset;
  words[0] = offset - buffers_[live.which].footprint.hull.begin;
  return offset % live.limit == 0 && offset <= std::numeric_limits<cl_uint>::max();
}

std::optional<exec::Task> BundleLaunch::task_for(api::State& state, Run& run) const {
  boost::container::small_vector<cl_uint, 32> words(kernel_.text.live_words);
  for (const Live& live : live_) {
    if (!write_live(live, run, {&words[live.first_word], words.size() - live.first_word}))
      return std::nullopt;
  }
  std::optional<exec::Task> task =
      begin_task(kernel_, grid_, table_, {words.data(), words.size()}, local_bytes_);
  task->launch()->magnitude = magnitude;
  for (const Buffer& buffer : buffers_) {
    const detail::BufferView& root = run.storage_of(buffer.root);
    if (root.offset % buffer.alignment != 0 || root.record->layout.place != exec::Place::device)
      return std::nullopt;
    const graph::ByteRange& hull = buffer.footprint.hull;
    const graph::ByteRange window{root.offset + hull.begin,
                                  root.offset + std::min(hull.end, root.bytes)};
    const std::size_t first = task->uses.size();
    task->launch()->arguments.push_back({KernelArgument::Kind::buffer, 0, first});
    buffer.footprint.add_uses(*task, root, window);
    if (task->uses.size() == first) return std::nullopt;
    if (root.is_plain && task->uses[first].bytes == graph::ByteRange{0, root.bytes}) {
      task->uses[first].window = {};
    } else {
      task->needs_binding = true;
    }
  }
  end_arguments(kernel_, buffers_.size(), *task);
  if (task->needs_binding) api::fit_arguments(state, *task);
  return task;
}

std::vector<std::size_t> local_offsets(const Script& script, const Call& call) {
  std::vector<std::size_t> offsets{0};
  for (const Operand& operand : call.operands) {
    if (operand.type.kind != Operand::Kind::local) continue;
    const std::size_t bytes = script.tape.get<std::size_t>(operand.value) * operand.type.type.size;
    offsets.push_back(offsets.back() +
                      (bytes + kLocalAlignment - 1) / kLocalAlignment * kLocalAlignment);
  }
  return offsets;
}

void warm_up(api::State& state, const BundleKernels::Kernel& kernel) {
  if (!state.device.is_cpu || exec::Workers::is_serving(state.executor.id())) return;
  const detail::BufferView table = upload_table(state, Words(fuse::kWordsPerLoad));
  const std::size_t size = kernel.text.group_size;
  exec::Task launch =
      begin_task(kernel, Range(size).local(size).grid(), table, Words(kernel.text.live_words), 0);
  end_arguments(kernel, 0, launch);
  launch.uses[0].mode = AccessMode::read_write;
  api::Batch batch(state);
  batch.add(std::move(launch));
  exec::Task& marker = batch.add(exec::marker_task("warm up"));
  add_uses(marker, exec::Region::of(*table.record), AccessMode::read);
  const auto outcome = batch.watch(marker);
  batch.submit();
  outcome->wait_and_rethrow();
}

}  // namespace clweave::replay
