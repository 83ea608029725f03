// Graphs within a recording.
#include <clweave/recorder.h>

#include <sstream>
#include <utility>

#include "runtime/replay/checks.h"
#include "runtime/replay/commands.h"
#include "runtime/replay/loop.h"

namespace clweave {
namespace replay {
namespace {

std::string text_of(const InputPosition& position) {
  std::ostringstream text;
  text << position;
  return text.str();
}

// One operand for each input: a view with no mode yet, or a value of the input's type.
std::vector<Operand> operands_for(Recording& recording, const Script& inner, detail::Inputs given) {
  Tape& tape = recording.script.tape;
  std::vector<Operand> operands;
  for (const detail::Input& input : given) {
    const std::string where = text_of({inner, operands.size()});
    const detail::ValueType wanted = inner.inputs[operands.size()].type.type;
    if (input.view != nullptr) {
      operands.push_back(buffer_operand(recording.view_of(*input.view, where), AccessMode::unused));
    } else if (input.type.is_range && input.term.symbol == nullptr) {
      operands.push_back(value_operand(
          tape, range_value(recording, detail::read_value<Range>(input.term.bytes.data()))));
    } else {
      operands.push_back(
          value_operand(tape, convert(tape, recording.value_of(input.term), input.type.type, wanted,
                                      [where]() -> const std::string& { return where; })));
    }
  }
  return operands;
}

// The outer view of each of the inner graph's roots.
std::vector<View> views_for(Recording& recording, const Script& inner,
                            const std::vector<Operand>& given, const std::vector<ValueId>& values) {
  std::vector<View> views;
  for (const Root& root : inner.roots) {
    if (root.kind == Root::Kind::slot) {
      views.push_back(given[root.slot].view);
    } else if (root.kind == Root::Kind::captured) {
      views.push_back(recording.whole(recording.capture(root.handle.record)));
    } else {
      const Tape& tape = recording.script.tape;
      const ValueId span = values[root.whole];
      const std::size_t bytes =
          tape.is_constant(span) ? tape.get<Span>(span).bytes : plan::kUnbounded;
      views.push_back(recording.whole(
          recording.add_root({Root::Kind::scratch, recording.stand_in(root.name(), bytes), span})));
    }
  }
  return views;
}

}  // namespace
}  // namespace replay

void Recorder::add_replay(const Graph& graph, detail::Inputs inputs) {
  replay::Recording& recording = *recording_;
  const auto& record = replay::GraphRecord::checked(graph, recording.state, inputs);
  const replay::Script& inner = record->blueprint()->script;
  const std::vector<replay::Operand> given = replay::operands_for(recording, inner, inputs);
  std::vector<replay::ValueId> arguments;
  arguments.reserve(given.size());
  for (const replay::Operand& operand : given)
    arguments.push_back(operand.has_view() ? operand.view.span : operand.value);
  const std::vector<replay::ValueId> values = recording.script.tape.import(inner.tape, arguments);
  const std::vector<replay::View> views = replay::views_for(recording, inner, given, values);

  recording.kept.push_back(record);
  for (replay::Call call : inner.calls) {
    if (call.kind == replay::Call::Kind::join) continue;
    if (call.kind == replay::Call::Kind::launch) call.range = values[call.range];
    note_constant_range(recording.script.tape, call);
    for (replay::Operand& operand : call.operands) {
      operand.value = values[operand.value];
      const replay::View own = operand.view;
      if (operand.has_view())
        operand.view =
            recording.narrowed(views[own.root], values[own.span], own.bounds, own.is_exact);
    }
    recording.add(std::move(call));
  }
}

void Recorder::add_loop(const View& flag, std::size_t flag_size, std::size_t most_rounds,
                        const Graph& graph, detail::Inputs inputs) {
  replay::Recording& recording = *recording_;
  replay::Script& script = recording.script;
  const auto& record = replay::GraphRecord::checked(graph, recording.state, inputs);
  const replay::Blueprint& inner = *record->blueprint();
  const replay::View flag_view = recording.view_of(flag, "replay_while");
  require_bytes(script, flag_view, script.tape.constant_of(replay::Span{0, flag_size}), flag_size,
                "replay_while");

  replay::Call call{replay::Call::Kind::on_host,
                    "while " + script.roots[flag_view.root].name() + ": " + inner.script.name,
                    replay::operands_for(recording, inner.script, inputs)};
  const auto mode_of = [](const replay::Footprint& used) {
    return used.is_written() ? AccessMode::read_write : AccessMode::read;
  };
  for (const auto& [root, used] : inner.slots)
    call.operands[inner.script.roots[root].slot].type.mode = mode_of(used);
  call.operands.push_back(buffer_operand(flag_view, AccessMode::read));
  call.operands.push_back(value_operand(script.tape, recording.size_of(most_rounds)));
  for (const auto& [root, used] : inner.captured) {
    const replay::View whole =
        recording.whole(recording.capture(inner.script.roots[root].handle.record));
    const replay::Span span{used.hull.begin, used.hull.size()};
    call.operands.push_back(buffer_operand(
        recording.narrowed(whole, script.tape.constant_of(span), {}, true), mode_of(used)));
  }
  call.add = recording.keep([record](api::Batch& batch, std::span<const replay::Resolved> given) {
    std::vector<detail::Input> arguments;
    for (const replay::Input& input : record->blueprint()->script.inputs) {
      const replay::Resolved& own = given[arguments.size()];
      arguments.push_back(
          {input.type, input.type.is_buffer ? &own.part.view : nullptr, {nullptr, own.value}});
    }
    replay::add_loop(batch, record, replay::Run(record->blueprint(), arguments),
                     given[arguments.size()].part.view,
                     detail::read_value<std::size_t>(given[arguments.size() + 1].value.data()));
  });
  recording.add(std::move(call));
}

}  // namespace clweave
