#include "runtime/replay/recording.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/api/regions.h"
#include "runtime/replay/checks.h"
#include "runtime/replay/commands.h"

namespace clweave {
namespace replay {
namespace {

constexpr std::size_t kIdBits = 24;
constexpr std::size_t kIdMask = (std::size_t{1} << kIdBits) - 1;

constexpr std::size_t kMostInCrowd = 64;

// Of a call that overwrites scratch, which would otherwise be left without its zeros.
bool is_sure_to_run(Script& script, const Call& call, const Operand& scratch) {
  if (call.kind != Call::Kind::launch) return true;
  if (script.tape.is_constant(call.range))
    return script.tape.get<SettledRange>(call.range).items != 0;
  require_range_for_overwrite(script, call, scratch);
  return true;
}

std::uint64_t next_id() {
  static std::atomic<std::uint64_t> next = api::kFirstRecordingId;
  return next++;
}

[[noreturn]] void refuse_other_recording() {
  api::misuse(
      "a Param or Slot serves only in the recording that it came from; pass it on with "
      "Recorder::replay");
}

}  // namespace

Recording::Recording(api::State& state, std::string name)
    : state(state),
      script{std::move(name), state.executor.id()},
      id_(next_id()),
      slot_mark_(stand_in("a slot", 0).record) {}

std::shared_ptr<Recording> Recording::of(const detail::Symbol& symbol) {
  auto recording = symbol.recording.lock();
  if (!recording) refuse_other_recording();
  return recording;
}

std::size_t Recording::token_for(ValueId id) const {
  return detail::kTokenTag | (id_ & kIdMask) << kIdBits | id;
}

ValueId Recording::value_of(const detail::Term& term) {
  if (term.symbol == nullptr) return script.tape.constant(term.bytes);
  if (of(*term.symbol).get() != this) refuse_other_recording();
  return term.symbol->id;
}

ValueId Recording::size_of(std::size_t number_or_token) {
  if (!detail::is_token(number_or_token)) return script.tape.constant_of(number_or_token);
  const ValueId id = number_or_token & kIdMask;
  if (token_for(id) != number_or_token) refuse_other_recording();
  return id;
}

RootId Recording::add_root(Root root) {
  roots_.try_emplace(root.handle.record.get(), script.roots.size());
  script.roots.push_back(std::move(root));
  return script.roots.size() - 1;
}

detail::BufferView Recording::stand_in(std::string name, std::size_t bytes) const {
  return api::view_of(
      std::make_shared<exec::BufferRecord>(id_, exec::Layout{std::move(name), bytes}));
}

RootId Recording::capture(const std::shared_ptr<exec::BufferRecord>& buffer) {
  if (const auto known = roots_.find(buffer.get()); known != roots_.end()) return known->second;
  return add_root({Root::Kind::captured, api::view_of(buffer),
                   script.tape.constant_of(Span{0, buffer->layout.bytes})});
}

View Recording::view_of(const detail::BufferView& handle, const std::string& where) {
  if (handle.record == slot_mark_) return slot_views_[handle.offset];
  if (!api::is_own(handle, id_) && !api::is_own(handle, script.runtime_id)) {
    api::refuse_foreign(handle, where);
  }
  return {capture(handle.record),
          script.tape.constant_of(Span{handle.offset, handle.bytes}),
          {handle.offset, handle.offset + handle.bytes}};
}

View Recording::narrowed(const View& parent, ValueId span, graph::ByteRange bounds,
                         bool is_exact) const {
  if (script.tape.is_constant(span)) {
    const auto known = script.tape.get<Span>(span);
    return {parent.root, span, {known.offset, known.offset + known.bytes}};
  }
  if (!parent.is_exact) return {parent.root, span, parent.bounds, false};
  const auto within = [&](std::size_t byte) {
    return std::min(parent.bounds.begin + byte, parent.bounds.end);
  };
  return {parent.root, span, {within(bounds.begin), within(bounds.end)}, is_exact};
}

detail::SlotView Recording::handle_for(const View& view, std::size_t element_size) {
  const ValueId size = script.tape.derive_with<Span, std::size_t>(
      [](Span span, std::size_t each) { return span.bytes / each; },
      {view.span, script.tape.constant_of(element_size)});
  slot_views_.push_back(view);
  return {{slot_mark_, slot_views_.size() - 1}, symbol_for(size)};
}

void Recording::add(Call call) {
  if (script.calls.size() >= kMostCalls) {
    api::misuse("record \"", script.name, "\": a recording holds at most ", kMostCalls, " tasks");
  }
  follow_overwrites(call);
  add_joins(call);
  script.calls.push_back(std::move(call));
}

// As when each tile of one buffer is computed from the whole of another, and then they swap.
void Recording::add_joins(const Call& call) {
  static const AddTasks kNothing = [](api::Batch& /*batch*/, std::span<const Resolved> /*given*/) {
  };
  for (const Operand& operand : call.operands) {
    if (!operand.is_used()) continue;
    const RootId root = operand.view.root;
    const bool is_whole = script.covers_root(operand);
    const bool is_written = writes(operand.type.mode);
    Crowd& crowd = crowds_[root];
    if (is_whole != is_written &&
        (is_whole ? crowd.part_writers : crowd.whole_readers) > kMostInCrowd) {
      script.calls.push_back({Call::Kind::join,
                              "join",
                              {buffer_operand(whole(root), AccessMode::read_write)},
                              &kNothing});
      crowd = {};
    }
    if (is_whole && is_written) crowd = {};
    if (is_whole != is_written) ++(is_whole ? crowd.whole_readers : crowd.part_writers);
  }
}

// What scratch held before an overwrite is no concern of later tasks, so they get another root.
void Recording::follow_overwrites(Call& call) {
  for (const Operand& operand : call.operands) {
    const RootId first = operand.view.root;
    if (!operand.is_used() || script.roots[first].kind != Root::Kind::scratch) continue;
    const auto is_same = [&](const Operand& other) {
      return other.is_used() && other.view.root == first;
    };
    const bool overwrites =
        operand.type.mode == AccessMode::overwrite && script.covers_root(operand) &&
        std::ranges::count_if(call.operands, is_same) == 1 && is_sure_to_run(script, call, operand);
    const auto [version, is_first_use] = versions_.try_emplace(first, first);
    if (is_first_use) {
      script.roots[first].needs_zeros = !overwrites;
    } else if (overwrites) {
      version->second =
          add_root({Root::Kind::scratch, script.roots[first].handle, script.roots[first].whole});
    }
  }
  for (Operand& operand : call.operands) {
    if (!operand.is_used()) continue;
    const auto version = versions_.find(operand.view.root);
    if (version != versions_.end()) operand.view.root = version->second;
  }
}

const AddTasks* Recording::keep(AddTasks add) {
  const auto owned = std::make_shared<const AddTasks>(std::move(add));
  kept.push_back(owned);
  return owned.get();
}

}  // namespace replay

detail::Symbol detail::derive_symbol(const Formula& formula, std::initializer_list<Term> terms) {
  const auto has_symbol = [](const Term& term) { return term.symbol != nullptr; };
  const auto recording = replay::Recording::of(*std::ranges::find_if(terms, has_symbol)->symbol);
  std::vector<replay::ValueId> inputs;
  for (const Term& term : terms) inputs.push_back(recording->value_of(term));
  return recording->symbol_for(recording->script.tape.derive(formula, std::move(inputs)));
}

std::size_t detail::token_of(const Symbol& size) {
  return replay::Recording::of(size)->token_for(size.id);
}

detail::SlotView detail::slice_in_recording(const Symbol& any, const BufferView& view,
                                            std::size_t first, std::size_t count,
                                            std::size_t element_size) {
  using replay::Span;
  const auto recording = replay::Recording::of(any);
  replay::Tape& tape = recording->script.tape;
  const replay::View parent = recording->view_of(view, "slice");
  const auto slice = [record = recording->script.roots[parent.root].handle.record](
                         Span whole, std::size_t from, std::size_t elements, std::size_t each) {
    const BufferView part = slice_of({record, whole.offset, whole.bytes}, from, elements, each);
    return Span{part.offset, part.bytes};
  };
  const replay::ValueId span = tape.derive_with<Span, std::size_t, std::size_t, std::size_t>(
      slice, {parent.span, recording->size_of(first), recording->size_of(count),
              tape.constant_of(element_size)});
  const bool is_exact = !is_token(first) && !is_token(count);
  graph::ByteRange bounds{0, plan::kUnbounded};
  if (is_exact) {
    const Span most = slice({0, parent.bounds.size()}, first, count, element_size);
    bounds = {most.offset, most.offset + most.bytes};
  }
  return recording->handle_for(recording->narrowed(parent, span, bounds, is_exact), element_size);
}

}  // namespace clweave
