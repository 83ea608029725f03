#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace clweave::opencl {

/// OpenCL C as it goes to the driver.
struct Source {
  std::string text;
  std::string options;
};

Source source_from_text(std::string_view text, std::string_view options);
/// Throws if the file cannot be read.
Source source_from_file(const std::filesystem::path& path, std::string_view options);

/// A hash of the text, the options and every file that they might include. Empty if the files
/// cannot be told without a preprocessor, as with `#include MACRO`.
std::optional<std::string> fingerprint_of(const Source& source);

/// 128 bits, in hexadecimal.
std::string hash_of(std::string_view bytes);
std::optional<std::string> read_file(const std::filesystem::path& path);

}  // namespace clweave::opencl
