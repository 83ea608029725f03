#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/replay/blueprint.h"

namespace clweave::replay {

/// The values and buffers of one replay.
// NOLINTNEXTLINE(bugprone-exception-escape): small_vector's move cannot allocate here
class Run {
 public:
  /// With no arguments. It resolves only what is the same in every replay.
  explicit Run(std::shared_ptr<const Blueprint> blueprint) : blueprint_(std::move(blueprint)) {}
  /// The arguments have the right types. Throws if anything that follows from their values is
  /// wrong.
  Run(std::shared_ptr<const Blueprint> blueprint, std::span<const detail::Input> arguments);

  [[nodiscard]] const Blueprint& blueprint() const { return *blueprint_; }
  /// Whether planning has assumed nothing false: that roots share no bytes, and that none is empty.
  [[nodiscard]] bool is_as_planned() const;
  /// Whether each is the whole of a device buffer that is not empty.
  [[nodiscard]] bool has_plain_slots() const;
  /// Says where scratch lives. It gets storage of its own, so that replays can overlap.
  void begin(api::State& state, const Lowering& lowering);

  template <class T>
  [[nodiscard]] T get(ValueId id) const {
    return blueprint_->script.tape.get<T>(id, frame_);
  }
  [[nodiscard]] std::span<const std::byte> bytes_of(ValueId id) const {
    const Tape& tape = blueprint_->script.tape;
    return {tape.bytes_of(id, frame_), tape.size_of(id)};
  }
  /// The root itself, or all of its block.
  const detail::BufferView& storage_of(RootId id);
  detail::BufferView resolve(const View& view);

  /// Nothing if the launch has nothing to do, or has been added to the batch with its copies.
  std::optional<exec::Task> launch_for(api::State& state, const Call& call,
                                       std::optional<api::Batch>& batch);
  void add_to(api::Batch& batch, const Call& call);

 private:
  void add_checked(api::Batch& batch, exec::Task&& task, const Call& call,
                   std::span<const detail::ArgumentType> types,
                   std::span<const void*> addresses) const;
  [[nodiscard]] bool is_apart(const Blueprint::Outside& slot,
                              const Blueprint::Outside& other) const;
  [[nodiscard]] const detail::BufferView& outside(RootId id) const;

  std::shared_ptr<const Blueprint> blueprint_;
  Frame frame_;
  /// By input.
  boost::container::small_vector<detail::BufferView, 4> slots_;
  api::State* state_ = nullptr;
  const Lowering* lowering_ = nullptr;
  std::vector<detail::BufferView> blocks_;
  /// Only for a chain that is not run as one.
  std::map<RootId, detail::BufferView> private_scratch_;
};

}  // namespace clweave::replay
