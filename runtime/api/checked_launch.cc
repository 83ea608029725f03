#include "runtime/api/checked_launch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/api/slice_arguments.h"

namespace clweave::api {
namespace {

using detail::ArgumentType;

void describe_part(check::Declaration& declared, const Rect& rect) {
  const std::size_t each = declared.element_size;
  const bool is_one_run = rect.rows == 1 || rect.pitch == rect.width;
  declared.first = rect.first * each;
  declared.row_bytes = rect.width * each * (is_one_run ? rect.rows : 1);
  declared.rows = is_one_run || !declared.use ? 1 : rect.rows;
  declared.pitch = rect.pitch * each;
}

void describe_buffer(check::Declaration& declared, const ArgumentType& type, const void* address) {
  const auto& view = *static_cast<const detail::BufferView*>(address);  // All kinds begin with one.
  declared.mode = type.mode;
  declared.buffer = view.record->layout.name;
  declared.element_size = type.type.size;
  declared.view = {view.offset, view.offset + view.bytes};
  declared.is_slice = !view.is_plain && view.bytes != view.record->layout.bytes;
  declared.row_bytes = view.bytes;
  if (type.kind == ArgumentType::Kind::part) {
    describe_part(declared, static_cast<const detail::PartView*>(address)->rect);
  } else if (type.is_per_item) {
    const auto& item = *static_cast<const detail::ItemView*>(address);
    declared.item_bytes = item.count * declared.element_size;
    declared.item_pitch = item.pitch * declared.element_size;
  }
}

}  // namespace

void add_checked_launch(Batch& batch, exec::Task&& task, const detail::Extent& given,
                        const detail::Arguments& arguments,
                        const std::function<std::string(std::size_t)>& name_of) {
  using Kind = exec::KernelArgument::Kind;
  std::vector<check::Declaration> declarations;
  for (std::size_t index = 0; index < task.launch()->arguments.size(); ++index) {
    const exec::KernelArgument& argument = task.launch()->arguments[index];
    if (argument.kind == Kind::null_pointer) {
      const std::size_t size =
          task.launch()->kernel().kernel.signature().parameters[index].type.size;
      declarations.push_back({.argument = index, .element_size = std::max<std::size_t>(size, 1)});
    }
    if (argument.kind != Kind::buffer && argument.kind != Kind::placeholder) continue;
    check::Declaration& declared = declarations.emplace_back(check::Declaration{index});
    if (argument.kind == Kind::buffer) declared.use = argument.data;
    describe_buffer(declared, arguments.types[index], arguments.addresses[index]);
    if (name_of) declared.buffer = name_of(index);
  }

  State& state = batch.state();
  exec::Task fitted = task;
  settle_windows(state.device, fitted);
  if (auto checked = state.checker->task_for(fitted, given, std::move(declarations))) {
    batch.add(*std::move(checked));
  } else if (fit_arguments(state, task)) {
    batch.add(std::move(task));
  } else {
    add_through_copies(batch, std::move(task));
  }
}

}  // namespace clweave::api
