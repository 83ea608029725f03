#include "runtime/exec/residency.h"

#include <algorithm>
#include <utility>

#include "runtime/exec/binding.h"
#include "runtime/exec/moves.h"

namespace clweave::exec {
namespace {

using graph::ByteRange;
using Runs = std::vector<ByteRange>;

Runs in_order(Runs runs) {
  std::ranges::sort(runs, {}, &ByteRange::begin);
  Runs joined;
  for (const ByteRange run : runs) {
    if (joined.empty() || run.begin > joined.back().end) joined.push_back(run);
    joined.back() = joined.back().hull(run);
  }
  return joined;
}

template <class Holds>
Runs runs_where(const Spread& spread, std::span<const ByteRange> within, Holds holds) {
  Runs found;
  for (const ByteRange range : within) {
    spread.holders.for_each(range, [&](ByteRange run, const Holders& holders) {
      if (holds(holders)) found.push_back(run);
    });
  }
  return found;
}

std::size_t size_of(const Runs& runs) {
  std::size_t bytes = 0;
  for (const ByteRange run : runs) bytes += run.size();
  return bytes;
}

// On the same device, or else on the host, unless that is where they are going.
Copy* source_for(const Copy& to, const Holders& holders) {
  if (holders.are_zeros) return nullptr;
  if (to.device == kHost) return holders.copies.front();
  Copy* near = holders.on(to.device);
  return near != nullptr ? near : holders.on(kHost);
}

bool is_mapped(const Spread& spread) {
  const auto contents = spread.contents.lock();
  return contents && !contents->mapping.expired();
}

}  // namespace

Residency::Residency(Sites& sites, Lanes& lanes, const HeldTasks& held, Submit submit)
    : sites_(sites),
      lanes_(lanes),
      held_(held),
      submit_(std::move(submit)),
      tenants_(sites.size()) {}

Spread& Residency::spread(Contents& contents) {
  if (contents.spread) return *contents.spread;
  contents.spread = dropped_.share(std::make_unique<Spread>(contents));
  contents.is_settled = false;
  if (!contents.storage) return *contents.spread;

  Copy& first = add_copy(*contents.spread, 0, contents.all());
  first.contents().storage = std::move(contents.storage);
  first.contents().memory = std::exchange(contents.memory, nullptr);
  // Its hazards may name tasks that are yet to be placed, so the copy follows all that is issued.
  lanes_.add_tails(first.contents().storage->last_use, 0);
  note_write(first, contents.all());
  return *contents.spread;
}

void Residency::forget_dropped() {
  while (const std::unique_ptr<Spread> spread = dropped_.take()) {
    for (const auto& [key, copy] : spread->copies) take_out_of_line(copy);
  }
}

void Residency::take_out_of_line(const Copy& copy) {
  if (copy.device == kHost) return;
  tenants_[copy.device].line.erase(copy.place_in_line);
  tenants_[copy.device].bytes -= copy.weight;
}

std::size_t Residency::room_on(plan::DeviceId device) const {
  return sites_[device].budget - std::min(sites_[device].budget, tenants_[device].bytes);
}

Copy& Residency::add_copy(Spread& spread, plan::DeviceId device, ByteRange range) {
  Layout layout = spread.layout;
  layout.origin = range.begin;
  layout.bytes = range.size();
  (device == kHost ? void(layout.place = Place::host) : void(layout.device = device));
  auto record = std::make_shared<BufferRecord>(0, layout);
  record->current->is_new = false;
  record->current->is_copy = true;
  if (device == kHost) {
    // Now, so that a failure comes before anything has been given up.
    acquire_storage(*record->current, sites_,
                    [this](plan::Stamp task) { return lanes_.planner().is_finished(task); });
  }
  Copy& copy =
      spread.copies[{device, range.begin, range.end}] = {&spread, device, std::move(record)};
  if (device == kHost) return copy;
  Tenants& tenants = tenants_[device];
  copy.place_in_line = tenants.line.insert(tenants.line.begin(), &copy);
  tenants.bytes += copy.weight = sites_[device].pools.buffers().capacity_for(range.size());
  return copy;
}

Copy& Residency::host_copy(Spread& spread) {
  Copy* known = spread.find(kHost, spread.all());
  return known != nullptr ? *known : add_copy(spread, kHost, spread.all());
}

Copy& Residency::copy_for(Client client, Spread& spread, plan::DeviceId device, ByteRange range) {
  if (device == kHost) return host_copy(spread);
  Tenants& tenants = tenants_[device];
  Copy* copy = spread.find(device, range);
  if (copy == nullptr) {
    make_room(client, device, sites_[device].pools.buffers().capacity_for(range.size()));
    copy = &add_copy(spread, device, range);
    std::erase_if(tenants.leaving, [&](std::uint64_t task) { return !held_.is_held(task); });
    if (client.may_wait) copy->awaited = tenants.leaving;
  }
  copy->last_task = client.number;
  tenants.line.splice(tenants.line.end(), tenants.line, copy->place_in_line);
  return *copy;
}

std::vector<std::uint64_t> Residency::held_users_of(const Copy& copy) const {
  std::vector<std::uint64_t> users;
  copy.contents().accesses.find_hazards(copy.range(), AccessMode::read_write,
                                        [&](const TaskId& user, graph::Hazard /*hazard*/) {
                                          if (held_.is_held(user.number))
                                            users.push_back(user.number);
                                        });
  return users;
}

// If nothing more can go, the device goes over its budget and the driver has the last word.
void Residency::make_room(Client client, plan::DeviceId device, std::size_t bytes) {
  std::list<Copy*>& line = tenants_[device].line;
  const auto evict_oldest = [&](bool even_if_used) {
    for (auto next = line.begin(); next != line.end() && room_on(device) < bytes;) {
      Copy& copy = **next++;
      const bool must_stay = copy.last_task == client.number || copy.is_kept ||
                             is_mapped(*copy.owner) ||
                             (!even_if_used && !held_users_of(copy).empty());
      if (!must_stay) evict(copy);
    }
  };
  // A held user may be slow, and all later copies would wait for it.
  evict_oldest(/*even_if_used=*/false);
  if (client.may_wait) evict_oldest(/*even_if_used=*/true);
}

void Residency::evict(Copy& copy) {
  Spread& spread = *copy.owner;
  const ByteRange range = copy.range();
  const Runs only_here = runs_where(spread, {&range, 1}, [&](const Holders& holders) {
    return !holders.are_zeros && holders.copies.size() == 1 && holders.has(&copy);
  });
  if (!only_here.empty()) move_in(host_copy(spread), only_here, "evict ");
  lanes_.counters().bytes_evicted += size_of(only_here);
  spread.holders.update(range, [&](Holders& holders) {
    holders.copies.erase(std::remove(holders.copies.begin(), holders.copies.end(), &copy),
                         holders.copies.end());
  });
  std::ranges::copy(held_users_of(copy), std::back_inserter(tenants_[copy.device].leaving));
  take_out_of_line(copy);
  spread.copies.erase({copy.device, range.begin, range.end});
}

void Residency::bring(Copy& to, Runs runs) {
  Spread& spread = *to.owner;
  runs = runs_where(spread, in_order(std::move(runs)),
                    [&](const Holders& holders) { return !holders.has(&to); });
  if (runs.empty()) return;
  if (to.device == kHost) return move_in(to, runs, "gather ");

  const auto is_far = [&](const Holders& holders) {
    return !holders.are_zeros && source_for(to, holders) == nullptr;
  };
  // Contexts share nothing, so the way to another device is through the host.
  if (const Runs far = runs_where(spread, runs, is_far); !far.empty()) {
    move_in(host_copy(spread), far, "gather ");
    lanes_.counters().bytes_migrated += size_of(far);
  }
  // One fill for a new buffer is cheaper than one for each slice.
  if (!spread.is_written && to.windows.size() <= 1) runs = {to.range()};
  move_in(to, runs, "fetch ");
}

void Residency::move_in(Copy& to, std::span<const ByteRange> runs, const char* verb) {
  Spread& spread = *to.owner;
  std::vector<Move> moves;
  for (const ByteRange range : runs) {
    spread.holders.for_each(range, [&](ByteRange run, const Holders& holders) {
      Copy* from = source_for(to, holders);
      const bool allows_rows = from != nullptr && from->device != to.device;
      if (moves.empty() || !moves.back().extend(from, run, allows_rows))
        moves.push_back({from, run});
    });
    spread.holders.update(range, [&](Holders& holders) {
      if (!holders.has(&to)) holders.copies.push_back(&to);
    });
  }
  for (const Move& move : moves) {
    const plan::DeviceId device =
        to.device != kHost ? to.device : (move.from != nullptr ? move.from->device : 0);
    Task task = task_for(move, to, sites_[device].device, verb + spread.layout.name);
    submit_(task, device, to.awaited);
  }
}

void Residency::note_write(Copy& copy, ByteRange bytes) {
  copy.owner->is_written = true;
  copy.owner->holders.update(bytes, [&](Holders& holders) { holders = {false, {&copy}}; });
}

}  // namespace clweave::exec
