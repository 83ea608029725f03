// Writes down inputs, scratch, transfers and callbacks.
#include "runtime/replay/commands.h"

#include <clweave/recorder.h>

#include <utility>

#include "runtime/api/callbacks.h"
#include "runtime/api/regions.h"
#include "runtime/api/transfers.h"
#include "runtime/replay/checks.h"

namespace clweave {

using replay::Call;
using replay::Operand;
using replay::Resolved;
using replay::Root;
using replay::Span;

Operand replay::buffer_operand(const View& view, AccessMode mode, std::size_t element_size) {
  return {.type = {.kind = Operand::Kind::buffer,
                   .mode = mode,
                   .type = {.size = static_cast<std::uint32_t>(element_size)}},
          .view = view};
}

Operand replay::value_operand(const Tape& tape, ValueId value) {
  return {{.kind = Operand::Kind::value,
           .type = {.size = static_cast<std::uint32_t>(tape.size_of(value))}},
          value};
}

Call replay::fill_call(std::string name, const Tape& tape, const View& to, ValueId value) {
  static const AddTasks kAdd = [](api::Batch& batch, std::span<const Resolved> given) {
    add_fill(batch, given[0].part.view, given[1].value);
  };
  return {
      Call::Kind::fill,
      std::move(name),
      {buffer_operand(to, AccessMode::overwrite, tape.size_of(value)), value_operand(tape, value)},
      &kAdd};
}

detail::Symbol Recorder::add_param(detail::InputType type) {
  replay::Script& script = recording_->script;
  script.inputs.push_back({type, script.tape.input(type.type.size)});
  return recording_->symbol_for(script.inputs.back().value);
}

detail::SlotView Recorder::add_slot(detail::InputType type) {
  replay::Script& script = recording_->script;
  const replay::ValueId span = script.tape.input(sizeof(Span));
  const std::string name =
      "argument " + std::to_string(script.inputs.size() + 1) + " of " + script.name;
  const replay::RootId root = recording_->add_root(
      {Root::Kind::slot, recording_->stand_in(name, plan::kUnbounded), span, script.inputs.size()});
  script.inputs.push_back({type, span, root});
  return recording_->handle_for(recording_->whole(root), type.type.size);
}

detail::SlotView Recorder::add_scratch(std::string_view name, std::size_t count,
                                       std::size_t element_size) {
  replay::Tape& tape = recording_->script.tape;
  const auto measure = [&device = recording_->state.device, name = std::string(name)](
                           std::size_t elements, std::size_t each) {
    api::check_buffer_size(device, name, elements, each);
    return Span{0, elements * each};
  };
  const replay::ValueId span = tape.derive_with<std::size_t, std::size_t>(
      measure, {recording_->size_of(count), tape.constant_of(element_size)});
  const bool is_known = !detail::is_token(count);
  const View handle =
      recording_->stand_in(std::string(name), is_known ? count * element_size : plan::kUnbounded);
  const replay::RootId root = recording_->add_root({Root::Kind::scratch, handle, span});
  if (is_known) return {handle, {}};
  return recording_->handle_for(recording_->whole(root), element_size);
}

void Recorder::add_callback(std::string_view name, bool is_native,
                            std::initializer_list<detail::Declared> accesses,
                            detail::Callback::Call call) {
  Call recorded{Call::Kind::on_host, std::string(name)};
  std::vector<AccessMode> modes;
  for (const detail::Declared& access : accesses) {
    const std::string where = recorded.name + ", access " + std::to_string(modes.size() + 1);
    recorded.operands.push_back(
        access.param != nullptr
            ? value_operand(recording_->script.tape, recording_->value_of({access.param}))
            : buffer_operand(recording_->view_of(*access.view, where), access.mode));
    modes.push_back(access.mode);
    if (is_native && access.view != nullptr &&
        access.view->record->layout.place == exec::Place::host) {
      api::refuse_pinned(exec::Region::of(*access.view->record), where);
    }
  }
  recorded.add = recording_->keep([name = recorded.name, is_native, modes, call = std::move(call)](
                                      api::Batch& batch, std::span<const Resolved> given) {
    detail::Callback callback;
    std::vector<std::vector<std::byte>> values;  // Empty for an access.
    for (std::size_t index = 0; index < given.size(); ++index) {
      values.emplace_back(given[index].value.begin(), given[index].value.end());
      if (values.back().empty())
        callback.accesses.push_back({&given[index].part.view, modes[index]});
    }
    callback.call = [call, values = std::move(values)](
                        cl_command_queue queue, std::span<const detail::Granted> granted) mutable {
      std::vector<detail::Granted> all;
      auto access = granted.begin();
      for (auto& value : values)
        all.push_back(value.empty() ? *access++ : detail::Granted{value.data(), value.size()});
      call(queue, all);
    };
    is_native ? add_native(batch, name, callback, 0) : add_host(batch, name, callback);
  });
  recording_->add(std::move(recorded));
}

void Recorder::add_upload(const View& to, std::span<const std::byte> data, std::size_t element_size,
                          bool is_borrowed) {
  replay::Script& script = recording_->script;
  const char* where = is_borrowed ? "upload_borrowed" : "upload";
  const replay::View target = recording_->view_of(to, where);
  require_bytes(script, target, script.tape.constant_of(Span{0, data.size()}), element_size, where);
  Call call{Call::Kind::transfer,
            "upload " + script.roots[target.root].name(),
            {buffer_operand(target, AccessMode::overwrite)}};
  if (!is_borrowed) {
    const auto copy = std::make_shared<const std::vector<std::byte>>(data.begin(), data.end());
    recording_->kept.push_back(copy);
    data = *copy;
  } else if (!recording_->state.device.shares_host_memory) {
    const auto order = recording_->whole(recording_->capture(recording_->state.staging_order));
    call.operands.push_back(buffer_operand(order, AccessMode::write));
  }
  call.add = recording_->keep([=](api::Batch& batch, std::span<const Resolved> given) {
    if (is_borrowed) {
      api::add_borrowed_upload(batch, given[0].part.view, data, element_size);
    } else {
      api::add_upload(batch, given[0].part.view, data, element_size);
    }
  });
  recording_->add(std::move(call));
}

void Recorder::add_fill(const View& to, detail::Term value, detail::ValueType given,
                        detail::ValueType wanted) {
  replay::Script& script = recording_->script;
  const replay::View target = recording_->view_of(to, "fill");
  const std::string name = "fill " + script.roots[target.root].name();
  const replay::ValueId element = convert(script.tape, recording_->value_of(value), given, wanted,
                                          [name]() -> const std::string& { return name; });
  recording_->add(fill_call(name, script.tape, target, element));
}

void Recorder::add_copy(const View& from, const Rect* source, const View& to, const Rect* target,
                        std::size_t element_size) {
  replay::Script& script = recording_->script;
  Operand reading =
      buffer_operand(recording_->view_of(from, "copy"), AccessMode::read, element_size);
  Operand writing =
      buffer_operand(recording_->view_of(to, "copy"), AccessMode::overwrite, element_size);
  const std::string& from_name = script.roots[reading.view.root].name();
  const std::string& to_name = script.roots[writing.view.root].name();
  const bool is_whole = source == nullptr;
  if (is_whole) {
    require_bytes(script, writing.view, reading.view.span, element_size, "copy");
  } else {
    for (const auto& [operand, rect] : {std::pair(&reading, source), std::pair(&writing, target)}) {
      operand->type.kind = Operand::Kind::part;
      operand->rect = *rect;
      require_part(script, *operand, "copy");
    }
    api::check_equal_sizes(*source, from_name, *target, to_name);
  }
  const auto add = [=](api::Batch& batch, std::span<const Resolved> given) {
    std::array parts{given[0].part, given[1].part};
    for (detail::PartView& part : parts) {
      if (is_whole) part.rect = {0, part.view.bytes / element_size};
    }
    api::add_copy(batch, parts[0], parts[1], element_size);
  };
  recording_->add({is_whole ? Call::Kind::copy : Call::Kind::transfer,
                   "copy " + from_name + " to " + to_name,
                   {reading, writing},
                   recording_->keep(add)});
}

}  // namespace clweave
