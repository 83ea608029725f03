#pragma once

#include <clweave/error.h>
#include <clweave/range.h>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace clweave {

namespace replay {
class Recording;
}

namespace detail {

/// Names a value of a recording, which each replay works out.
struct Symbol {
  std::weak_ptr<replay::Recording> recording;
  std::uint32_t id = 0;
};

/// A symbol, or else a constant.
struct Term {
  const Symbol* symbol = nullptr;
  std::span<const std::byte> bytes = {};
};

struct Formula {
  std::function<void(const std::byte* const* inputs, std::byte* result)> compute;
  std::size_t result_size = 0;
  /// The same for formulas that do the same, so that `n - 1` written twice is one value. May be
  /// null.
  const void* identity = nullptr;
};

Symbol derive_symbol(const Formula& formula, std::initializer_list<Term> terms);
/// For a symbol that is a `std::size_t`: the number that stands for it in a `Range`.
std::size_t token_of(const Symbol& size);

template <class T>
T read_value(const std::byte* bytes) {
  std::array<std::byte, sizeof(T)> copy;
  std::memcpy(copy.data(), bytes, sizeof(T));
  return std::bit_cast<T>(copy);
}

template <class... Inputs, class Function>
Formula formula_of(Function function) {
  using Result = std::decay_t<std::invoke_result_t<const Function&, Inputs...>>;
  static_assert(std::is_trivially_copyable_v<Result>,
                "a derived value is a number, a Range or a plain struct");
  static char identity;
  const auto compute = [function](const std::byte* const* inputs, std::byte* result) {
    const Result value = [&]<std::size_t... Index>(std::index_sequence<Index...> /*inputs*/) {
      return function(read_value<Inputs>(inputs[Index])...);
    }
    (std::index_sequence_for<Inputs...>());
    std::memcpy(result, &value, sizeof value);
  };
  return {compute, sizeof(Result), std::is_empty_v<Function> ? &identity : nullptr};
}

}  // namespace detail

/// A value that each replay of a recording supplies or works out: a number, a plain struct or a
/// `Range`. It never converts to `T`, so that no value is frozen by accident.
template <class T>
class Param {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                "a Param is a number, a Range or a plain struct; a buffer is a Slot");

 public:
  using param_type = T;

  explicit Param(detail::Symbol symbol) : symbol_(std::move(symbol)) {}

  [[nodiscard]] const detail::Symbol& symbol() const { return symbol_; }

 private:
  detail::Symbol symbol_;
};

namespace detail {

template <class T>
struct Unwrapped {
  using Type = T;
};
template <AnyParam P>
struct Unwrapped<P> {
  using Type = typename P::param_type;
};

template <class T>
Term term_of(const T& value) {
  if constexpr (AnyParam<T>) {
    return {&value.symbol()};
  } else {
    static_assert(std::is_trivially_copyable_v<T>, "expected a Param, a number or a plain struct");
    return {nullptr, std::as_bytes(std::span(&value, 1))};
  }
}

template <class A, class B>
concept NumbersWithParam = std::is_arithmetic_v<typename Unwrapped<A>::Type> &&
    std::is_arithmetic_v<typename Unwrapped<B>::Type> &&(AnyParam<A> || AnyParam<B>);

template <class T>
T divisor(T value) {
  if constexpr (std::is_integral_v<T>) {
    if (value == 0) throw Error("a Param was divided by zero");
  }
  return value;
}

}  // namespace detail

/// The `Param` that `function` makes of the values of these `Param`s and constants. The function
/// depends on nothing else. If it throws, so does the replay, before it has submitted anything.
template <class Function, class... Terms>
[[nodiscard]] auto derive(Function function, const Terms&... terms) {
  static_assert((detail::AnyParam<Terms> || ...),
                "derive takes a function, then at least one Param");
  using Result = std::invoke_result_t<const Function&, typename detail::Unwrapped<Terms>::Type...>;
  return Param<std::decay_t<Result>>(detail::derive_symbol(
      detail::formula_of<typename detail::Unwrapped<Terms>::Type...>(std::move(function)),
      {detail::term_of(terms)...}));
}

template <std::integral T>
std::size_t size_or_token(const Param<T>& size) {
  return detail::token_of(
      derive([](T value) { return static_cast<std::size_t>(value); }, size).symbol());
}

template <class A, class B>
requires detail::NumbersWithParam<A, B>
auto operator+(const A& a, const B& b) { return derive(std::plus(), a, b); }

template <class A, class B>
requires detail::NumbersWithParam<A, B>
auto operator-(const A& a, const B& b) { return derive(std::minus(), a, b); }

template <class A, class B>
requires detail::NumbersWithParam<A, B>
auto operator*(const A& a, const B& b) { return derive(std::multiplies(), a, b); }

template <class A, class B>
requires detail::NumbersWithParam<A, B>
auto operator/(const A& a, const B& b) {
  return derive([](auto x, auto y) { return x / detail::divisor<decltype(x / y)>(y); }, a, b);
}

template <class A, class B>
requires detail::NumbersWithParam<A, B>
auto operator%(const A& a, const B& b) {
  return derive([](auto x, auto y) { return x % detail::divisor(y); }, a, b);
}

template <class T>
auto operator-(const Param<T>& a) {
  return derive(std::negate(), a);
}

}  // namespace clweave
