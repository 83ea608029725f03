#pragma once

#include <clweave/argument.h>
#include <clweave/callback.h>
#include <clweave/graph.h>
#include <clweave/kernel.h>
#include <clweave/param.h>
#include <clweave/replay_argument.h>
#include <clweave/slot.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace clweave {

/// Takes the task calls of a `Runtime` inside `Runtime::record`, and runs none of them. A `Param`
/// may stand for any number, and a `Slot` for any buffer.
class Recorder {
  template <class T>
  using Elements = detail::Elements<T>;
  template <class T>
  using Same = std::type_identity_t<T>;

 public:
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// A buffer that lives within one replay, and reads as zeros at its start.
  template <class T>
  [[nodiscard]] Buffer<T> scratch(std::string_view name, std::size_t count) {
    return Buffer<T>(add_scratch(name, count, sizeof(T)).view);
  }
  template <class T, std::integral Count>
  [[nodiscard]] Slot<T> scratch(std::string_view name, const Param<Count>& count) {
    return Slot<T>(add_scratch(name, size_or_token(count), sizeof(T)));
  }

  template <class... Arguments>
  void launch(const Kernel& kernel, const Range& range, const Arguments&... arguments) {
    add_launch(kernel, detail::term_of(range),
               {detail::kArgumentTypes<Arguments...>, detail::addresses_of(arguments...).data()});
  }
  template <std::same_as<Range> R, class... Arguments>
  void launch(const Kernel& kernel, const Param<R>& range, const Arguments&... arguments) {
    add_launch(kernel, detail::term_of(range),
               {detail::kArgumentTypes<Arguments...>, detail::addresses_of(arguments...).data()});
  }

  /// A `Param` among the accesses gives the function its value. What it returns is dropped. Replays
  /// that do not depend on each other may call it at the same time.
  template <class... AccessesThenFunction>
  void host(std::string_view name, AccessesThenFunction&&... given) {
    add_function<false>(name, std::forward<AccessesThenFunction>(given)...);
  }
  template <class... AccessesThenFunction>
  void native(std::string_view name, AccessesThenFunction&&... given) {
    add_function<true>(name, std::forward<AccessesThenFunction>(given)...);
  }

  /// Every replay uploads the data as it is now.
  template <class T>
  void upload(const Elements<T>& to, std::span<const Same<T>> data) {
    add_upload(to.view(), std::as_bytes(data), sizeof(T), false);
  }
  /// Every replay uploads the data as it is then. Leave it alone from the call of `replay` until a
  /// result that depends on it is ready.
  template <class T>
  void upload_borrowed(const Elements<T>& to, std::span<const Same<T>> data) {
    add_upload(to.view(), std::as_bytes(data), sizeof(T), true);
  }
  template <class T>
  void upload_borrowed(const Elements<T>& to, std::vector<T>&& temporary) = delete;

  template <class T>
  void fill(const Elements<T>& to, const Same<T>& value) {
    add_fill(to.view(), detail::term_of(value), {}, {});
  }
  template <class T, class Value>
  void fill(const Elements<T>& to, const Param<Value>& value) {
    static_assert(
        std::same_as<T, Value> || (std::is_arithmetic_v<T> && std::is_arithmetic_v<Value>),
        "a buffer is filled with a Param of its element type, or of a number");
    add_fill(to.view(), detail::term_of(value), detail::value_type_of<Value>(),
             detail::value_type_of<T>());
  }

  template <class T>
  void copy(const Elements<T>& from, const Elements<T>& to) {
    add_copy(from.view(), nullptr, to.view(), nullptr, sizeof(T));
  }
  template <class T>
  void copy(const Elements<T>& from, const Rect& source, const Elements<T>& to,
            const Rect& target) {
    add_copy(from.view(), &source, to.view(), &target, sizeof(T));
  }

  /// Its tasks become this recording's own, and are planned and fused with the rest.
  template <class... Arguments>
  void replay(const Graph& graph, const Arguments&... arguments) {
    add_replay(graph, {detail::input_of(arguments)...});
  }
  template <std::integral Flag, class... Arguments>
  void replay_while(const Elements<Flag>& flag, const detail::Size auto& most_rounds,
                    const Graph& graph, const Arguments&... arguments) {
    using detail::size_or_token;
    add_loop(flag.view(), sizeof(Flag), size_or_token(most_rounds), graph,
             {detail::input_of(arguments)...});
  }

 private:
  friend class Runtime;

  explicit Recorder(std::shared_ptr<replay::Recording> recording)
      : recording_(std::move(recording)) {}

  // Declares the lambda's parameters in order, and calls it.
  template <class Body, class... Parameters>
  void run(Body& body, detail::ParameterList<Parameters...> /*after_recorder*/) {
    std::tuple<std::decay_t<Parameters>...> inputs{
        add_input(std::type_identity<std::decay_t<Parameters>>())...};
    std::apply([&](auto&... each) { body(*this, each...); }, inputs);
  }
  template <class T>
  Param<T> add_input(std::type_identity<Param<T>> /*type*/) {
    return Param<T>(add_param(detail::value_input_type<T>()));
  }
  template <class T>
  Slot<T> add_input(std::type_identity<Slot<T>> /*type*/) {
    return Slot<T>(add_slot({true, detail::value_type_of<T>()}));
  }
  template <class Other>
  Other add_input(std::type_identity<Other> /*type*/) {
    static_assert(sizeof(Other) == 0,
                  "after the Recorder, a recording takes Param<T> and Slot<T> parameters");
  }

  template <bool IsNative, class... Given>
  void add_function(std::string_view name, Given&&... given) {
    detail::with_function_first(
        [&]<class Function, class... Accesses>(Function&& function, const Accesses&... accesses) {
          auto kept = std::make_shared<std::decay_t<Function>>(std::forward<Function>(function));
          add_callback(name, IsNative, {detail::declared(accesses)...},
                       [kept](cl_command_queue queue, std::span<const detail::Granted> granted) {
                         detail::Caller<IsNative, Accesses...>::call(*kept, queue, granted);
                       });
        },
        std::forward<Given>(given)...);
  }

  using View = detail::BufferView;
  detail::Symbol add_param(detail::InputType type);
  detail::SlotView add_slot(detail::InputType type);
  detail::SlotView add_scratch(std::string_view name, std::size_t count, std::size_t element_size);
  void add_launch(const Kernel& kernel, detail::Term range, const detail::Arguments& arguments);
  void add_callback(std::string_view name, bool is_native,
                    std::initializer_list<detail::Declared> accesses, detail::Callback::Call call);
  void add_upload(const View& to, std::span<const std::byte> data, std::size_t element_size,
                  bool is_borrowed);
  void add_fill(const View& to, detail::Term value, detail::ValueType given,
                detail::ValueType wanted);
  void add_copy(const View& from, const Rect* source, const View& to, const Rect* target,
                std::size_t element_size);
  void add_replay(const Graph& graph, detail::Inputs inputs);
  void add_loop(const View& flag, std::size_t flag_size, std::size_t most_rounds,
                const Graph& graph, detail::Inputs inputs);

  std::shared_ptr<replay::Recording> recording_;
};

}  // namespace clweave
