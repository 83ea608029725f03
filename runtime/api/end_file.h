#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <string>

namespace clweave::api {

/// A file that an environment variable asks for, to be written when a runtime ends.
class EndFile {
 public:
  /// With an empty path it does nothing. Throws now if the file could not be written later.
  EndFile(const char* variable, const std::string& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// What an earlier runtime of this process wrote there moves from run.json to run.1.json, and so
  /// on. A runtime that `was_idle` leaves it in place. An error is printed and not thrown.
  void write(bool was_idle, const std::function<void(std::ostream&)>& dump) const noexcept;

 private:
  const char* variable_;
  std::filesystem::path path_;
};

}  // namespace clweave::api
