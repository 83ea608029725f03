#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/opencl/signature.h"

namespace clweave::opencl {

/// Built programs on disk, shared between processes. It is only ever a shortcut: whatever goes
/// wrong with it is a miss.
class BuildCache {
 public:
  struct Entry {
    std::vector<std::byte> binary;
    /// Drivers need not tell argument types for a binary.
    std::vector<Signature> signatures;
  };

  static constexpr std::uintmax_t kMostBytes = std::uintmax_t{256} << 20;

  explicit BuildCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Whether the folder exists or can be made.
  [[nodiscard]] bool is_usable() const;
  /// `identity` is everything that the build depends on.
  [[nodiscard]] std::optional<Entry> load(const std::string& identity) const;
  /// Removes the entries that were used longest ago to stay under `kMostBytes`.
  void store(const std::string& identity, const Entry& entry) const;

 private:
  [[nodiscard]] std::filesystem::path path_of(const std::string& identity) const;
  void trim() const;

  std::filesystem::path folder_;
};

}  // namespace clweave::opencl
