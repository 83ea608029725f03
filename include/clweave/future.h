#pragma once

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace clweave {

namespace exec {
class Outcome;
}

namespace detail {

/// The part of a future that does not depend on its value.
class FutureBase {
 public:
  FutureBase() = default;
  explicit FutureBase(std::shared_ptr<exec::Outcome> outcome) : outcome_(std::move(outcome)) {}

  /// Whether `get` would return or throw at once.
  [[nodiscard]] bool ready() const;

 protected:
  void wait_and_rethrow() const;

 private:
  std::shared_ptr<exec::Outcome> outcome_;
};

}  // namespace detail

/// A shared handle to a task's result. It may outlive its runtime.
template <class T>
class Future : public detail::FutureBase {
 public:
  Future() = default;
  Future(std::shared_ptr<exec::Outcome> outcome, std::shared_ptr<std::optional<T>> value)
      : FutureBase(std::move(outcome)), value_(std::move(value)) {}

  /// Waits for this task alone. Throws the first cause if the data is spoiled.
  const T& get() const& {
    wait_and_rethrow();
    return **value_;
  }

  T get() && {
    wait_and_rethrow();
    if constexpr (std::is_copy_constructible_v<T>) {
      if (value_.use_count() != 1) return **value_;
    }
    return std::move(**value_);
  }

 private:
  std::shared_ptr<std::optional<T>> value_;
};

template <>
class Future<void> : public detail::FutureBase {
 public:
  using FutureBase::FutureBase;

  void get() const { wait_and_rethrow(); }
};

}  // namespace clweave
