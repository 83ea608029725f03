#include "runtime/exec/nest.h"

#include <unordered_map>
#include <utility>

#include "runtime/exec/spoilage.h"

namespace clweave::exec {

Nest::Nest(const Task& task, std::uint64_t number,
           std::span<const std::pair<const Contents*, const Contents*>> lodgers)
    : number_(number) {
  const std::unordered_map<const Contents*, const Contents*> copy_of(lodgers.begin(),
                                                                     lodgers.end());
  std::unordered_map<const Contents*, Contents*> known;
  for (const Use& use : task.uses) {
    const Contents& real = *use.contents;
    if (real.is_copy) {
      shadow_of_use_.push_back(nullptr);
      continue;
    }
    Contents*& shadow = known[&real];
    if (shadow == nullptr) {
      shadows_.push_back({use.buffer, std::make_shared<Contents>(real.layout)});
      shadow = shadows_.back().contents.get();
      const Contents& stored = real.spread ? *copy_of.at(&real) : real;
      shadow->storage = stored.storage;
      shadow->memory = stored.memory;
      shadow->is_anchored = true;
      shadow->host = real.host;
      shadow->is_settled = true;
      shadow->is_new = false;
    }
    shadow_of_use_.push_back(shadow);
    copy_spoilage(real, *shadow, use.bytes);
  }
}

void Nest::swap(std::uint64_t& executors_latest_held, std::uint64_t& executors_loop) {
  std::swap(number_, executors_loop);
  std::swap(latest_held, executors_latest_held);
  for (Shadow& shadow : shadows_) {
    std::swap(shadow.buffer->current, shadow.contents);
    std::swap(shadow.buffer->is_fixed, shadow.is_fixed);
  }
}

void Nest::hand_back(const Task& task) const {
  for (std::size_t index = 0; index < task.uses.size(); ++index) {
    const Use& use = task.uses[index];
    if (writes(use.mode) && !use.contents->is_copy)
      copy_spoilage(*shadow_of_use_[index], *use.contents, use.bytes);
  }
}

}  // namespace clweave::exec
