// What a recording has written down.
#pragma once

#include <clweave/argument.h>
#include <clweave/replay_argument.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/api/batch.h"
#include "runtime/plan/dag.h"
#include "runtime/replay/tape.h"

namespace clweave::replay {

using RootId = std::uint32_t;

/// Bytes within a root, as a value on the tape.
struct Span {
  std::size_t offset;
  std::size_t bytes;
};

/// A range that has been checked and padded, as a value on the tape.
struct SettledRange {
  detail::Grid grid;
  detail::Extent given;
  std::size_t items;
};

struct View {
  RootId root = 0;
  ValueId span = 0;
  /// What it may cover at most.
  graph::ByteRange bounds;
  /// It covers just that, or all of a root of unknown size.
  bool is_exact = true;
};

/// A buffer as planning knows it. Different roots share no bytes, or else the replay runs plainly.
struct Root {
  enum class Kind : std::uint8_t { captured, slot, scratch };

  [[nodiscard]] const exec::Layout& layout() const { return handle.record->layout; }
  [[nodiscard]] const std::string& name() const { return layout().name; }
  [[nodiscard]] View view(RootId own_id) const { return {own_id, whole, {0, handle.bytes}}; }

  Kind kind;
  /// Of a slot or scratch, only a stand-in. It has `plan::kUnbounded` bytes if each replay decides.
  detail::BufferView handle;
  ValueId whole;
  /// A slot's place among the inputs.
  std::size_t slot = 0;
  /// Scratch is a new root after each overwrite, and only the first may need zeros.
  bool needs_zeros = false;
};

/// An argument of a call. Numbers have the type of their parameter.
struct Operand {
  using Kind = detail::ArgumentType::Kind;

  [[nodiscard]] bool has_view() const {
    return type.kind == Kind::buffer || type.kind == Kind::part || type.kind == Kind::image ||
           type.kind == Kind::extra;
  }
  [[nodiscard]] bool is_used() const { return has_view() && type.mode != AccessMode::unused; }

  /// Calls `visit(bytes, mode)` for all that it may touch in its root.
  template <class Visit>
  void for_each_access(Visit visit) const {
    if (!is_used() || view.bounds.empty()) return;
    if (!view.is_exact) {
      visit(view.bounds, type.mode == AccessMode::overwrite ? AccessMode::write : type.mode);
    } else if (type.kind != Kind::part) {
      visit(view.bounds, type.mode);
    } else {
      for (std::size_t row = 0; row < rect.rows && rect.width != 0; ++row) {
        const std::size_t first =
            view.bounds.begin + (rect.first + row * rect.pitch) * type.type.size;
        visit(graph::ByteRange{first, first + rect.width * type.type.size}, type.mode);
      }
    }
  }

  detail::ArgumentType type;
  /// The value, the count of local elements or the sampler. With `per_item`, the pitch in bytes.
  ValueId value = 0;
  View view = {};
  Rect rect = {};
  /// 0 without `per_item`.
  std::size_t item_bytes = 0;
};

/// A call's operands as one replay has them.
struct Resolved {
  detail::PartView part;
  std::span<const std::byte> value;
};

using AddTasks = std::function<void(api::Batch&, std::span<const Resolved>)>;

struct Call {
  /// A fill has its target and its value, and a copy its source and its target.
  /// A join does nothing: it stands between many tasks and many others, which then need no edge
  /// for each pair.
  enum class Kind : std::uint8_t { launch, fill, copy, transfer, on_host, join };

  Kind kind;
  std::string name;
  std::vector<Operand> operands = {};
  /// For all but a launch. The graph's handle owns it.
  const AddTasks* add = nullptr;

  std::shared_ptr<exec::KernelRecord> kernel = nullptr;
  /// If it is pinned.
  std::optional<std::size_t> device = std::nullopt;
  /// A `SettledRange`.
  ValueId range = 0;
  /// 0 if each replay decides.
  std::size_t axes = 0;
  /// Empty if each replay decides, and without dimensions if the driver does.
  std::optional<detail::Extent> group = std::nullopt;
};

struct Input {
  detail::InputType type;
  /// The value, or a slot's span.
  ValueId value;
  RootId root = 0;
};

struct Script {
  [[nodiscard]] bool covers_root(const Operand& operand) const {
    return operand.type.kind != Operand::Kind::part &&
           operand.view.span == roots[operand.view.root].whole;
  }

  std::string name;
  std::uint64_t runtime_id = 0;
  Tape tape = {};
  std::vector<Input> inputs = {};
  std::vector<Root> roots = {};
  std::vector<Call> calls = {};
};

}  // namespace clweave::replay
