#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/api/state.h"
#include "runtime/replay/script.h"

namespace clweave::replay {

/// A script while its lambda runs. It turns the handles that the lambda has into values and views.
class Recording : public std::enable_shared_from_this<Recording> {
 public:
  static constexpr std::size_t kMostCalls = 1'000'000;

  Recording(api::State& state, std::string name);

  /// The recording that the symbol belongs to. Throws if that has ended.
  static std::shared_ptr<Recording> of(const detail::Symbol& symbol);
  detail::Symbol symbol_for(ValueId id) { return {weak_from_this(), id}; }
  [[nodiscard]] std::size_t token_for(ValueId id) const;
  ValueId value_of(const detail::Term& term);
  ValueId size_of(std::size_t number_or_token);

  RootId add_root(Root root);
  /// A record that stands for a slot or scratch, and that no runtime takes.
  [[nodiscard]] detail::BufferView stand_in(std::string name, std::size_t bytes) const;
  RootId capture(const std::shared_ptr<exec::BufferRecord>& buffer);
  [[nodiscard]] View whole(RootId root) const { return script.roots[root].view(root); }
  /// `where` begins the message if the handle is empty or foreign.
  View view_of(const detail::BufferView& handle, const std::string& where);
  /// The part of `parent` that the span names. `bounds` are relative to the parent's start.
  [[nodiscard]] View narrowed(const View& parent, ValueId span, graph::ByteRange bounds,
                              bool is_exact) const;
  detail::SlotView handle_for(const View& view, std::size_t element_size);

  void add(Call call);
  const AddTasks* keep(AddTasks add);

  api::State& state;
  Script script;
  /// What the calls point to.
  std::vector<std::shared_ptr<const void>> kept;

 private:
  /// The users of a root since its last join or whole write.
  struct Crowd {
    std::size_t part_writers = 0;
    std::size_t whole_readers = 0;
  };

  void follow_overwrites(Call& call);
  void add_joins(const Call& call);

  std::uint64_t id_;
  std::unordered_map<const exec::BufferRecord*, RootId> roots_;
  /// A slot's handle has this record, and for its offset a place in `slot_views_`.
  std::shared_ptr<exec::BufferRecord> slot_mark_;
  std::vector<View> slot_views_;
  /// By the first root of each scratch buffer that has been used, its present one.
  std::unordered_map<RootId, RootId> versions_;
  std::unordered_map<RootId, Crowd> crowds_;
};

}  // namespace clweave::replay
