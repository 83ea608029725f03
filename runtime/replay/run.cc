#include "runtime/replay/run.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/api/checked_launch.h"
#include "runtime/api/launch.h"
#include "runtime/api/numbers.h"
#include "runtime/api/regions.h"
#include "runtime/api/slice_arguments.h"
#include "runtime/replay/checks.h"

namespace clweave::replay {

Run::Run(std::shared_ptr<const Blueprint> blueprint, std::span<const detail::Input> arguments)
    : blueprint_(std::move(blueprint)),
      frame_(blueprint_->script.tape.new_frame()),
      slots_(arguments.size()) {
  const Script& script = blueprint_->script;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const detail::Input& given = arguments[index];
    const detail::ValueType wanted = script.inputs[index].type.type;
    std::byte* place = script.tape.place_of(script.inputs[index].value, frame_);
    if (given.view != nullptr) {
      if (!api::is_own(*given.view, script.runtime_id))
        api::refuse_foreign(*given.view, InputPosition{script, index});
      slots_[index] = *given.view;
      const Span span{0, given.view->bytes};
      std::memcpy(place, &span, sizeof span);
    } else if (given.term.symbol != nullptr) {
      api::misuse(InputPosition{script, index}, ": a Param belongs in the calls of its Recorder");
    } else if (given.type.type == wanted || !wanted.is_number()) {
      std::ranges::copy(given.term.bytes, place);
    } else {
      const std::uint64_t word = api::converted(given.term.bytes.data(), given.type.type, wanted,
                                                InputPosition{script, index});
      std::memcpy(place, &word, std::min<std::size_t>(wanted.size, sizeof word));
    }
  }
  try {
    script.tape.evaluate(frame_);
  } catch (const Error& error) {
    api::misuse("replay of ", script.name, ": ", error.what());
  }
}

const detail::BufferView& Run::outside(RootId id) const {
  const Root& root = blueprint_->script.roots[id];
  return root.kind == Root::Kind::slot ? slots_[root.slot] : root.handle;
}

bool Run::is_apart(const Blueprint::Outside& slot, const Blueprint::Outside& other) const {
  const auto bytes = [&](const Blueprint::Outside& used) {
    const detail::BufferView& view = outside(used.root);
    return graph::ByteRange{view.offset + std::min(used.footprint.hull.begin, view.bytes),
                            view.offset + std::min(used.footprint.hull.end, view.bytes)};
  };
  return outside(slot.root).record != outside(other.root).record ||
         !(slot.footprint.is_written() || other.footprint.is_written()) ||
         !bytes(slot).overlaps(bytes(other));
}

bool Run::is_as_planned() const {
  const auto& slots = blueprint_->slots;
  const auto& captured = blueprint_->captured;
  const auto record_of = [&](const Blueprint::Outside& used) {
    return outside(used.root).record.get();
  };
  for (auto slot = slots.begin(); slot != slots.end(); ++slot) {
    const auto is_apart_from = [&](const Blueprint::Outside& other) {
      return is_apart(*slot, other);
    };
    const auto same = std::ranges::lower_bound(captured, record_of(*slot), {}, record_of);
    if (!std::all_of(slots.begin(), slot, is_apart_from) ||
        (same != captured.end() && !is_apart_from(*same))) {
      return false;
    }
  }
  return std::ranges::none_of(blueprint_->changing_spans,
                              [&](ValueId span) { return get<Span>(span).bytes == 0; });
}

bool Run::has_plain_slots() const {
  return std::ranges::all_of(blueprint_->slots, [&](const Blueprint::Outside& slot) {
    return outside(slot.root).is_plain;
  });
}

void Run::begin(api::State& state, const Lowering& lowering) {
  state_ = &state;
  lowering_ = &lowering;
  blocks_.clear();
  for (const Block& block : lowering.blocks) {
    const Root& first = blueprint_->script.roots[block.tenants[0]];
    blocks_.push_back(api::view_of(state.executor.create_scratch(
        {first.name(), std::max(block.bytes, get<Span>(first.whole).bytes)})));
  }
}

const detail::BufferView& Run::storage_of(RootId id) {
  const Root& root = blueprint_->script.roots[id];
  if (root.kind != Root::Kind::scratch) return outside(id);
  if (lowering_->block_of[id] != Lowering::kNoBlock) return blocks_[lowering_->block_of[id]];
  detail::BufferView& storage = private_scratch_[id];
  if (!storage.record)
    storage =
        api::view_of(state_->executor.create_buffer({root.name(), get<Span>(root.whole).bytes}));
  return storage;
}

detail::BufferView Run::resolve(const View& view) {
  const detail::BufferView& storage = storage_of(view.root);
  const auto span = get<Span>(view.span);
  // A kernel cannot tell that its scratch is only the start of a block.
  const bool is_whole =
      span.bytes == storage.bytes || view.span == blueprint_->script.roots[view.root].whole;
  return {storage.record, storage.offset + span.offset, span.bytes,
          storage.is_plain && is_whole && span.bytes != 0};
}

std::optional<exec::Task> Run::launch_for(api::State& state, const Call& call,
                                          std::optional<api::Batch>& batch) {
  using boost::container::small_vector;
  const std::size_t count = call.operands.size();
  small_vector<detail::ArgumentType, 32> types(count);
  small_vector<const void*, 32> addresses(count);
  small_vector<detail::PartView, 32> parts;
  parts.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    const Operand& operand = call.operands[index];
    types[index] = operand.type;
    if (!operand.has_view()) {
      addresses[index] = bytes_of(operand.value).data();
      continue;
    }
    parts.push_back({operand.is_used() ? resolve(operand.view) : api::view_of(state.staging_order),
                     operand.rect});
    addresses[index] = &parts.back();
  }
  std::optional<exec::Task> task(std::in_place, call.kernel, get<SettledRange>(call.range).grid);
  const api::Verdict verdict =
      api::check_launch(state, *task, false, {{types.data(), count}, addresses.data()});
  if (verdict == api::Verdict::ready && !state.checker && !call.device) return task;
  const auto add = [&](api::Batch& checked) {
    add_checked(checked, *std::move(task), call, {types.data(), count}, {addresses.data(), count});
  };
  if (!api::finish_launch(state, *task, verdict, call.device, batch, add)) task.reset();
  return task;
}

// The checks of a launch need no `per_item` and no names, but check mode does.
void Run::add_checked(api::Batch& batch, exec::Task&& task, const Call& call,
                      std::span<const detail::ArgumentType> types,
                      std::span<const void*> addresses) const {
  std::deque<detail::ItemView> items;
  for (std::size_t index = 0; index < types.size(); ++index) {
    const Operand& operand = call.operands[index];
    if (!operand.type.is_per_item) continue;
    const std::size_t each = operand.type.type.size;
    addresses[index] = &items.emplace_back(detail::ItemView{
        *static_cast<const detail::BufferView*>(addresses[index]), operand.item_bytes / each,
        operand.is_used() ? get<std::size_t>(operand.value) / each : 0});
  }
  const auto name_of = [&](std::size_t index) {
    const RootId id = call.operands[index].view.root;
    const Root& root = blueprint_->script.roots[id];
    return root.kind == Root::Kind::slot ? outside(id).record->layout.name : root.name();
  };
  add_checked_launch(batch, std::move(task), get<SettledRange>(call.range).given,
                     {types, addresses.data()}, name_of);
}

void Run::add_to(api::Batch& batch, const Call& call) {
  boost::container::small_vector<Resolved, 8> given;
  for (const Operand& operand : call.operands) {
    if (!operand.has_view()) {
      given.push_back({{}, bytes_of(operand.value)});
    } else {
      given.push_back({{resolve(operand.view), operand.rect}, {}});
    }
  }
  (*call.add)(batch, {given.data(), given.size()});
}

}  // namespace clweave::replay
