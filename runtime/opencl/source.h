#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clweave::opencl {

/// OpenCL C as it goes to the driver.
struct Source {
  std::string text;
  std::string options;
};

Source source_from_text(std::string_view text, std::string_view options);
/// Throws if the file cannot be read.
Source source_from_file(const std::filesystem::path& path, std::string_view options);

/// The files of a source as they were at one moment.
struct Snapshot {
  /// A hash of the text, the options and every file that they might include.
  std::string fingerprint;
  /// By canonical path.
  std::map<std::string, std::string> files;
  /// The file that an `#include` names, by the includer's path and that name. The main text has an
  /// empty path. A name that the order of a driver's search would decide is left out.
  std::map<std::pair<std::string, std::string>, std::string> includes;
};

/// Empty if the files cannot be told without a preprocessor, as with `#include MACRO`.
std::optional<Snapshot> snapshot_of(const Source& source);
bool is_unchanged(const Source& source, const std::optional<Snapshot>& snapshot);

struct BuildOptions {
  std::vector<std::string> defines;
  std::vector<std::string> folders;
  std::vector<std::string> flags;
};

BuildOptions parse_options(const std::string& options);

/// 128 bits, in hexadecimal.
std::string hash_of(std::string_view bytes);
std::optional<std::string> read_file(const std::filesystem::path& path);

}  // namespace clweave::opencl
