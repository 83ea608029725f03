// Uploads, downloads, fills and copies.
#include "runtime/api/transfers.h"

#include <clweave/runtime.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "runtime/api/callbacks.h"
#include "runtime/api/regions.h"
#include "runtime/memory/parallel_copy.h"

namespace clweave {
namespace {

using api::Batch;
using exec::Place;
using exec::Region;

// The widest pattern that clEnqueueFillBuffer takes.
constexpr std::size_t kWidestPattern = 128;

const std::string& name_of(const Region& region) { return region.buffer->layout.name; }

Region transfer_region(const api::State& state, const char* call, const detail::BufferView& view,
                       std::size_t given_bytes, std::size_t element_size) {
  const Region region = api::region_of(view, state.executor.id(), call);
  if (given_bytes != view.bytes) {
    api::misuse(call, ": expected ", view.bytes / element_size, " elements for buffer \"",
                name_of(region), "\", got ", given_bytes / element_size);
  }
  return region;
}

Region staging_for(Batch& batch, const Region& region, Place place = Place::host) {
  Region staging = Region::of(
      *batch.temporary("copy of " + name_of(region), region.row_bytes * region.rows, place));
  return {staging.buffer, 0, region.row_bytes, region.rows, region.row_bytes};
}

// Whether ordinary host memory is as good as pinned memory for this copy.
bool needs_no_staging(const api::State& state, const Region& region) {
  return state.device.shares_host_memory || region.is_on_host();
}

// Small results are taken by whoever retires their transfer, which saves the hop to a worker.
std::shared_ptr<exec::Outcome> download_small(
    api::State& state, const Region& from,
    std::function<void(std::span<const std::byte>)> receive) {
  Batch batch(state);
  const auto& staging = batch.temporary("copy of " + name_of(from), from.row_bytes, Place::host);
  exec::Task& copy = batch.copy("download " + name_of(from), from, Region::of(*staging));
  copy.command()->on_success = [staging, receive = std::move(receive)] {
    receive({staging->current->host, staging->layout.bytes});
  };
  auto outcome = batch.watch(copy);
  batch.submit();
  return outcome;
}

// A pattern that the driver takes and that gives the same bytes, if there is one. Zeros have one.
std::span<const std::byte> shortest_pattern(std::span<const std::byte> value) {
  const std::size_t width = std::min(value.size() & (~value.size() + 1), kWidestPattern);
  const bool repeats = std::equal(value.begin() + width, value.end(), value.begin());
  return repeats ? value.first(width) : value;
}

}  // namespace

void api::add_upload(Batch& batch, const detail::BufferView& view, std::span<const std::byte> data,
                     std::size_t element_size) {
  const Region to = transfer_region(batch.state(), "upload", view, data.size(), element_size);
  if (to.empty()) return;
  const Region staging = staging_for(batch, to);
  std::byte* block = batch.state().executor.stage(*staging.buffer);
  const auto start = inspect::Clock::now();
  memory::parallel_copy(block, data.data(), data.size());
  const std::pair times(start, inspect::Clock::now());
  exec::Task& upload = batch.copy("upload " + name_of(to), staging, to);
  if (data.size() >= memory::kLargeCopyBytes) upload.command()->staging = times;
}

void Runtime::submit_upload(const View& view, Bytes data, std::size_t element_size) {
  Batch batch(*state_);
  add_upload(batch, view, data, element_size);
  if (batch.tasks().empty()) return;
  if (state_->device.shares_host_memory && view.is_plain &&
      data.size() >= memory::kLargeCopyBytes &&
      state_->executor.upload_in_place(batch.tasks().front())) {
    return;
  }
  batch.submit();
}

std::shared_ptr<exec::Outcome> api::add_borrowed_upload(Batch& batch,
                                                        const detail::BufferView& view,
                                                        std::span<const std::byte> data,
                                                        std::size_t element_size) {
  const State& state = batch.state();
  const Region to = transfer_region(state, "upload_borrowed", view, data.size(), element_size);
  if (data.size() < memory::kLargeCopyBytes) {
    add_upload(batch, view, data, element_size);
    return finished_outcome(state);
  }
  if (needs_no_staging(state, to)) {
    const Region from = batch.borrow("data for " + name_of(to), data);
    return batch.watch(batch.copy("upload " + name_of(to), from, to));
  }
  const Region staging = staging_for(batch, to);
  exec::Task& task = batch.add(exec::staging_task("stage " + name_of(to), [data](exec::Uses uses) {
    memory::parallel_copy(uses[0].host(), data.data(), data.size());
  }));
  add_uses(task, staging, AccessMode::overwrite);
  add_uses(task, Region::of(*state.staging_order), AccessMode::write);
  batch.copy("upload " + name_of(to), staging, to);
  return batch.watch(task);
}

Future<void> Runtime::submit_borrowed_upload(const View& view, Bytes data,
                                             std::size_t element_size) {
  Batch batch(*state_);
  Outcome outcome = add_borrowed_upload(batch, view, data, element_size);
  batch.submit();
  return Future<void>(std::move(outcome));
}

Runtime::Outcome Runtime::submit_download(const View& view, std::function<void(Bytes)> receive) {
  api::State& state = *state_;
  const Region from = api::region_of(view, state.executor.id(), "download");
  if (from.empty()) return api::finished_outcome(state);
  if (from.row_bytes < memory::kLargeCopyBytes && !from.is_on_host()) {
    return download_small(state, from, std::move(receive));
  }
  const std::string name = "receive " + name_of(from);
  Batch batch(state);
  if (needs_no_staging(state, from)) {
    detail::Callback callback{
        {{&view, AccessMode::read}},
        [receive = std::move(receive)](cl_command_queue /*queue*/, auto granted) {
          receive({static_cast<const std::byte*>(granted[0].pointer), granted[0].bytes});
        }};
    auto outcome = add_host(batch, name, callback);
    for (exec::Task& task : batch.tasks()) task.command()->shown_as = TracedTask::Kind::transfer;
    batch.submit();
    return outcome;
  }
  // Unlike a host task, this frees the buffer as soon as its bytes have left the device.
  const Region staging = staging_for(batch, from);
  batch.copy("download " + name_of(from), from, staging);
  exec::Task& task =
      batch.add(exec::staging_task(name, [receive = std::move(receive)](exec::Uses uses) {
        receive({uses[0].host(), uses[0].bytes.size()});
      }));
  add_uses(task, staging, AccessMode::read);
  auto outcome = batch.watch(task);
  batch.submit();
  return outcome;
}

Future<void> Runtime::submit_borrowed_download(const View& view, std::span<std::byte> into,
                                               std::size_t element_size) {
  const Region from =
      transfer_region(*state_, "download_borrowed", view, into.size(), element_size);
  if (from.empty() || !needs_no_staging(*state_, from)) {
    return Future<void>(submit_download(view, [into](Bytes bytes) {
      memory::parallel_copy(into.data(), bytes.data(), bytes.size());
    }));
  }
  Batch batch(*state_);
  const Region to = batch.borrow("data from " + name_of(from), into);
  auto outcome = batch.watch(batch.copy("download " + name_of(from), from, to));
  batch.submit();
  return Future<void>(std::move(outcome));
}

void api::add_fill(Batch& batch, const detail::BufferView& view, std::span<const std::byte> value) {
  const State& state = batch.state();
  const Region to = region_of(view, state.executor.id(), "fill");
  if (to.empty()) return;
  const auto pattern = shortest_pattern(value);
  const bool driver_takes_it = std::has_single_bit(pattern.size()) &&
                               pattern.size() <= kWidestPattern && to.begin % pattern.size() == 0;
  const std::string name = "fill " + name_of(to);
  if (to.is_on_host() || (driver_takes_it && to.buffer->layout.place == Place::device)) {
    batch.add(fill_task(state.device, name, to, pattern));
  } else {
    // An image is filled by way of a buffer, as the driver would take a colour and not a pixel.
    const Region staging = staging_for(batch, to, driver_takes_it ? Place::device : Place::host);
    batch.add(fill_task(state.device, name, staging, pattern));
    batch.copy("copy to " + name_of(to), staging, to);
  }
}

void api::add_copy(Batch& batch, const detail::PartView& source, const detail::PartView& target,
                   std::size_t element_size) {
  const State& state = batch.state();
  const auto region = [&](const detail::PartView& part) {
    return region_within(region_of(part.view, state.executor.id(), "copy"), part.rect, element_size,
                         "copy");
  };
  const Region from = region(source);
  const Region to = region(target);
  check_equal_sizes(source.rect, name_of(from), target.rect, name_of(to));
  if (from.empty()) return;

  const exec::Layout& a = from.buffer->layout;
  const exec::Layout& b = to.buffer->layout;
  // The driver copies neither between unlike images, nor within one buffer unless that is a single
  // row and its ends have memory objects apart.
  const auto footprint = [&](const Region& end) {
    return window_over(state.device, *end.buffer, end.bounds()).hull(end.bounds());
  };
  const bool needs_detour =
      from.buffer == to.buffer
          ? from.rows != 1 || footprint(from).overlaps(footprint(to))
          : a.place == Place::image && b.place == Place::image && a.image != b.image;
  const std::string name = "copy " + name_of(from) + " to " + name_of(to);
  if (needs_detour) {
    const Region between =
        staging_for(batch, from, from.is_on_host() ? Place::host : Place::device);
    batch.copy(name, from, between);
    batch.copy(name, between, to);
  } else {
    batch.copy(name, from, to);
  }
}

void Runtime::submit_fill(const View& view, Bytes value) {
  Batch batch(*state_);
  add_fill(batch, view, value);
  batch.submit();
}

void Runtime::submit_copy(const detail::PartView& source, const detail::PartView& target,
                          std::size_t element_size) {
  Batch batch(*state_);
  add_copy(batch, source, target, element_size);
  batch.submit();
}

}  // namespace clweave
