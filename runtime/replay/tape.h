#pragma once

#include <clweave/param.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace clweave::replay {

using ValueId = std::uint32_t;
/// The values of one replay that are not constant.
using Frame = std::vector<std::byte>;

/// Every value of a recording: constants, inputs, and what follows from them. Equal constants are
/// one value, as are equal formulas of the same values, so that planning can compare them by id.
class Tape {
 public:
  ValueId constant(std::span<const std::byte> bytes);
  template <class T>
  ValueId constant_of(const T& value) {
    return constant(std::as_bytes(std::span(&value, 1)));
  }
  ValueId input(std::size_t size);
  /// Of constants it makes a constant, and then throws whatever the formula does.
  ValueId derive(const detail::Formula& formula, std::vector<ValueId> inputs);
  /// What the function captures may serve only for its error message.
  template <class... Inputs, class Function>
  ValueId derive_with(Function function, std::vector<ValueId> inputs) {
    static char identity;
    detail::Formula formula = detail::formula_of<Inputs...>(std::move(function));
    formula.identity = &identity;
    return derive(formula, std::move(inputs));
  }
  /// Copies another tape, given the values for its inputs. Returns the new id of each of its
  /// values.
  std::vector<ValueId> import(const Tape& other, std::span<const ValueId> inputs);

  [[nodiscard]] bool is_constant(ValueId id) const { return values_[id].is_constant; }
  [[nodiscard]] std::size_t size_of(ValueId id) const { return values_[id].size; }
  [[nodiscard]] Frame new_frame() const { return Frame(frame_bytes_); }
  [[nodiscard]] std::byte* place_of(ValueId input, Frame& frame) const {
    return &frame[values_[input].at];
  }
  /// Works out the rest from the inputs. Throws if a check among them fails.
  void evaluate(Frame& frame) const;

  /// The frame does not matter for a constant.
  [[nodiscard]] const std::byte* bytes_of(ValueId id, const Frame& frame = {}) const {
    const Value& value = values_[id];
    return (value.is_constant ? constants_ : frame).data() + value.at;
  }
  template <class T>
  [[nodiscard]] T get(ValueId id, const Frame& frame = {}) const {
    return detail::read_value<T>(bytes_of(id, frame));
  }

 private:
  struct Value {
    std::size_t at;
    std::size_t size;
    bool is_constant;
  };
  struct Derivation {
    ValueId result;
    detail::Formula formula;
    std::vector<ValueId> inputs;
  };

  ValueId add(std::size_t at, std::size_t size, bool is_constant);
  void compute(const Derivation& derivation, const Frame& frame, std::byte* result) const;

  std::vector<Value> values_;
  std::vector<std::byte> constants_;
  std::size_t frame_bytes_ = 0;
  std::vector<Derivation> derivations_;
  std::unordered_map<std::string, ValueId> known_constants_;
  std::unordered_map<std::string, ValueId> known_derivations_;
};

}  // namespace clweave::replay
