#include "runtime/replay/tape.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>

#include "runtime/api/misuse.h"

namespace clweave::replay {
namespace {

// A token has this many bits for a value's id.
constexpr std::size_t kMostValues = std::size_t{1} << 24;

std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

std::string key_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

ValueId Tape::add(std::size_t at, std::size_t size, bool is_constant) {
  if (values_.size() == kMostValues)
    api::misuse("a recording holds at most ", kMostValues, " values");
  values_.push_back({at, size, is_constant});
  return values_.size() - 1;
}

ValueId Tape::constant(std::span<const std::byte> bytes) {
  std::string key = key_of(bytes);
  if (const auto known = known_constants_.find(key); known != known_constants_.end()) {
    return known->second;
  }
  const std::size_t at = constants_.size();
  constants_.resize(at + padded(bytes.size()));
  std::copy_n(reinterpret_cast<const std::byte*>(key.data()), key.size(), constants_.data() + at);
  return known_constants_[std::move(key)] = add(at, bytes.size(), true);
}

ValueId Tape::input(std::size_t size) {
  return add(std::exchange(frame_bytes_, frame_bytes_ + padded(size)), size, false);
}

ValueId Tape::derive(const detail::Formula& formula, std::vector<ValueId> inputs) {
  if (std::ranges::all_of(inputs, [this](ValueId id) { return is_constant(id); })) {
    std::vector<std::byte> result(formula.result_size);
    compute({0, formula, std::move(inputs)}, {}, result.data());
    return constant(result);
  }
  const std::string key = key_of(std::as_bytes(std::span(&formula.identity, 1))) +
                          key_of(std::as_bytes(std::span(inputs)));
  if (const auto known = known_derivations_.find(key); known != known_derivations_.end()) {
    return known->second;
  }
  const ValueId result = input(formula.result_size);
  derivations_.push_back({result, formula, std::move(inputs)});
  if (formula.identity != nullptr) known_derivations_[key] = result;
  return result;
}

std::vector<ValueId> Tape::import(const Tape& other, std::span<const ValueId> inputs) {
  std::vector<ValueId> ids;
  auto derivation = other.derivations_.begin();
  auto input = inputs.begin();
  for (ValueId id = 0; id < other.values_.size(); ++id) {
    if (other.is_constant(id)) {
      ids.push_back(constant({other.bytes_of(id), other.size_of(id)}));
    } else if (derivation != other.derivations_.end() && derivation->result == id) {
      std::vector<ValueId> terms = derivation->inputs;
      for (ValueId& term : terms) term = ids[term];
      ids.push_back(derive(derivation++->formula, std::move(terms)));
    } else {
      ids.push_back(*input++);
    }
  }
  return ids;
}

void Tape::compute(const Derivation& derivation, const Frame& frame, std::byte* result) const {
  boost::container::small_vector<const std::byte*, 16> inputs;
  for (const ValueId input : derivation.inputs) inputs.push_back(bytes_of(input, frame));
  derivation.formula.compute(inputs.data(), result);
}

void Tape::evaluate(Frame& frame) const {
  for (const Derivation& derivation : derivations_) {
    compute(derivation, frame, place_of(derivation.result, frame));
  }
}

}  // namespace clweave::replay
