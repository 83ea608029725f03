// The parameters of a recording and the arguments of a replay, with their C++ types turned into
// data. Not for direct use.
#pragma once

#include <clweave/buffer.h>
#include <clweave/param.h>
#include <clweave/slot.h>
#include <clweave/value_type.h>

#include <initializer_list>
#include <span>
#include <type_traits>

namespace clweave::detail {

struct InputType {
  bool is_buffer;
  ValueType type;
  /// Tells a `Range` from a struct of its size.
  bool is_range = false;
};

/// One argument of a replay. A buffer has a view, and anything else a term.
struct Input {
  InputType type;
  const BufferView* view = nullptr;
  Term term = {};
};

using Inputs = std::initializer_list<Input>;

/// The parameters of a recording's function after its first.
template <class... Parameters>
struct ParameterList {};

template <class Result, class First, class... Rest>
ParameterList<Rest...> parameters_of(Result (* /*function*/)(First, Rest...)) {
  return {};
}
template <class Result, class Body, class First, class... Rest>
ParameterList<Rest...> parameters_of(Result (Body::* /*call*/)(First, Rest...)) {
  return {};
}
template <class Result, class Body, class First, class... Rest>
ParameterList<Rest...> parameters_of(Result (Body::* /*call*/)(First, Rest...) const) {
  return {};
}
template <class Body>
requires std::is_class_v<Body>
auto parameters_of(const Body& /*body*/) {
  if constexpr (requires { parameters_of(&Body::operator()); }) {
    return parameters_of(&Body::operator());
  } else {
    return ParameterList<>();  // As for `[](auto& recorder) {...}`.
  }
}

template <class T>
constexpr InputType value_input_type() {
  return {false, value_type_of<T>(), std::is_same_v<T, Range>};
}

template <class T>
Input input_of(const T& given) {
  if constexpr (requires { given.slice(0, 0).view(); }) {
    return {{true, value_type_of<typename T::value_type>()}, &given.view()};
  } else {
    static_assert(AnyParam<T> || (std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>),
                  "a replay takes a bare Buffer for each Slot, and a value for each Param");
    return {value_input_type<typename Unwrapped<T>::Type>(), nullptr, term_of(given)};
  }
}

}  // namespace clweave::detail
