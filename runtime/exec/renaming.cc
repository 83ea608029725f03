#include "runtime/exec/renaming.h"

#include <algorithm>
#include <utility>

namespace clweave::exec {
namespace {

constexpr std::size_t kMostSpares = 2;

// Waiting for light tasks costs less than leaving their lane would.
bool has_slow_reader(const Contents& contents, const HeldTasks& held,
                     const plan::Planner& planner) {
  const auto is_slow = [&](plan::Stamp reader) {
    const plan::Lane& lane = planner.lane(reader.lane);
    return std::min(reader.sequence, lane.tail.last_heavy) > lane.finished;
  };
  bool found = false;
  contents.accesses.find_hazards(
      contents.all(), AccessMode::overwrite, [&](const TaskId& user, graph::Hazard hazard) {
        if (found || hazard != graph::Hazard::write_after_read) return;
        found = user.was_held() ? held.is_held(user.number) ||
                                      std::ranges::any_of(held.stamps_of(user.number), is_slow)
                                : is_slow(user.stamp);
      });
  return found;
}

}  // namespace

bool rename_if_read(BufferRecord& buffer, const HeldTasks& held, const plan::Planner& planner,
                    const memory::Pools& pools) {
  if (buffer.is_fixed || !has_slow_reader(*buffer.current, held, planner)) return false;
  auto& spares = buffer.spares;
  const bool wants_another = spares.empty() || (spares.size() < kMostSpares &&
                                                has_slow_reader(*spares.front(), held, planner));
  if (wants_another && pools.can_spare(buffer.layout.bytes)) {
    spares.insert(spares.begin(), std::make_shared<Contents>(buffer.layout));
  }
  if (spares.empty()) return false;
  std::swap(buffer.current, spares.front());
  std::swap(buffer.current->census, spares.front()->census);
  std::rotate(spares.begin(), spares.begin() + 1, spares.end());
  return true;
}

}  // namespace clweave::exec
