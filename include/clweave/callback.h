// The functions of host and native tasks, with their C++ types turned into data. Not for direct
// use.
#pragma once

#include <clweave/access.h>
#include <clweave/future.h>
#include <clweave/opencl.h>
#include <clweave/param.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace clweave::detail {

struct Declared {
  const BufferView* view;
  AccessMode mode;
  /// In place of a view, in a recording.
  const Symbol* param = nullptr;
};

template <Resource R, AccessMode Mode>
Declared declared(const Access<R, Mode>& access) {
  return {&access.resource.view(), Mode};
}

template <class T>
Declared declared(const Param<T>& param) {
  return {nullptr, AccessMode::unused, &param.symbol()};
}

/// What one access has become: host memory, a `cl_mem` or a `Param`'s value. Null for a token or an
/// empty buffer.
struct Granted {
  void* pointer = nullptr;
  std::size_t bytes = 0;
};

struct Callback {
  using Call = std::function<void(cl_command_queue, std::span<const Granted>)>;

  std::vector<Declared> accesses;
  Call call;
};

/// The parameter that an access gives the function, as a tuple: a token gives none.
template <bool IsNative, Resource R, AccessMode Mode>
auto parameter_for(const Access<R, Mode>* /*type*/, Granted granted) {
  using T = typename R::value_type;
  if constexpr (std::is_void_v<T>) {
    return std::tuple();
  } else if constexpr (IsNative) {
    return std::tuple(static_cast<cl_mem>(granted.pointer));
  } else {
    using Element = std::conditional_t<writes(Mode), T, const T>;
    return std::tuple(std::span(static_cast<Element*>(granted.pointer), granted.bytes / sizeof(T)));
  }
}

template <bool IsNative, class T>
auto parameter_for(const Param<T>* /*type*/, Granted granted) {
  return std::tuple(read_value<T>(static_cast<const std::byte*>(granted.pointer)));
}

template <class Function, class... Parameters>
decltype(auto) call_with(Function& function, std::tuple<Parameters...> parameters) {
  static_assert(std::is_invocable_v<Function&, Parameters...>,
                "a host task's function takes a std::span for each access (of const for a read); "
                "a native task's takes a cl_command_queue, then a cl_mem for each access");
  return std::apply(function, std::move(parameters));
}

template <bool IsNative, class... Accesses>
struct Caller {
  template <class Function>
  static auto call(Function& function, cl_command_queue queue, std::span<const Granted> granted) {
    [[maybe_unused]] const Granted* next = granted.data();
    // Braces, as they evaluate in order.
    const std::tuple<decltype(parameter_for<IsNative>(static_cast<Accesses*>(nullptr), {}))...>
        each{parameter_for<IsNative>(static_cast<Accesses*>(nullptr), *next++)...};
    const auto parameters =
        std::apply([](const auto&... some) { return std::tuple_cat(some...); }, each);
    if constexpr (IsNative) {
      return call_with(function, std::tuple_cat(std::tuple(queue), parameters));
    } else {
      return call_with(function, parameters);
    }
  }
};

/// Calls `submit(callback)`, which returns the outcome, and makes the future.
template <bool IsNative, class Submit, class Function, class... Accesses>
auto submit_callback(Submit submit, Function&& function, const Accesses&... accesses) {
  static_assert(!(AnyParam<Accesses> || ...), "a Param belongs in the calls of its Recorder");
  using Call = Caller<IsNative, Accesses...>;
  // Shared, as std::function cannot hold a function that only moves.
  auto kept = std::make_shared<std::decay_t<Function>>(std::forward<Function>(function));
  using Result = decltype(Call::call(*kept, nullptr, {}));
  Callback callback{{declared(accesses)...}, nullptr};
  if constexpr (std::is_void_v<Result>) {
    callback.call = [kept = std::move(kept)](cl_command_queue queue,
                                             std::span<const Granted> granted) {
      Call::call(*kept, queue, granted);
    };
    return Future<void>(submit(callback));
  } else {
    auto result = std::make_shared<std::optional<Result>>();
    callback.call = [kept = std::move(kept), result](cl_command_queue queue,
                                                     std::span<const Granted> granted) {
      result->emplace(Call::call(*kept, queue, granted));
    };
    auto outcome = submit(callback);
    return Future<Result>(std::move(outcome), std::move(result));
  }
}

/// Users write the function last. This calls `take(function, accesses...)`.
template <class Take, class... Given>
auto with_function_first(Take take, Given&&... given) {
  static_assert(sizeof...(given) != 0, "a task takes its accesses, then its function");
  constexpr std::size_t kLast = sizeof...(given) - 1;
  auto all = std::forward_as_tuple(std::forward<Given>(given)...);
  using Function = std::tuple_element_t<kLast, decltype(all)>;
  return [&]<std::size_t... Index>(std::index_sequence<Index...> /*accesses*/) {
    return take(std::forward<Function>(std::get<kLast>(all)), std::get<Index>(all)...);
  }
  (std::make_index_sequence<kLast>());
}

template <bool IsNative, class Submit, class... Given>
auto submit_function_last(Submit submit, Given&&... given) {
  return with_function_first(
      [&]<class Function>(Function&& function, const auto&... accesses) {
        return submit_callback<IsNative>(submit, std::forward<Function>(function), accesses...);
      },
      std::forward<Given>(given)...);
}

}  // namespace clweave::detail
