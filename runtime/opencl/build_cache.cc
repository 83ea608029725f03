#include "runtime/opencl/build_cache.h"

#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>
#include <random>
#include <tuple>

#include "runtime/opencl/source.h"

namespace clweave::detail {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueType, kind, number_size, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, values, dimensions)
}  // namespace clweave::detail

namespace clweave::opencl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, kind, name, type_name, type, is_read_only,
                                   is_write_only)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Signature, name, parameters, required_group, local_bytes)

namespace {

namespace fs = std::filesystem;

// A file is a line with the hash of the rest, a line of JSON with the signatures, and the binary.
// Change this when the layout or the meaning of a signature changes.
constexpr const char* kFormat = "1";
// The folder may be the user's own, so nothing without this ending is ever removed.
constexpr const char* kExtension = ".clweave";

}  // namespace

bool BuildCache::is_usable() const {
  std::error_code error;
  fs::create_directories(folder_, error);
  return !error && access(folder_.c_str(), W_OK) == 0;
}

fs::path BuildCache::path_of(const std::string& identity) const {
  return folder_ / (hash_of(kFormat + identity) + kExtension);
}

std::optional<BuildCache::Entry> BuildCache::load(const std::string& identity) const {
  const fs::path path = path_of(identity);
  const auto file = folder_.empty() ? std::nullopt : read_file(path);
  if (!file) return std::nullopt;
  const std::size_t json = file->find('\n') + 1;
  // Drivers crash on damaged binaries, so nothing unchecked may reach them.
  if (file->substr(0, json) != hash_of(identity + file->substr(json)) + '\n') return std::nullopt;

  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  const std::size_t end = file->find('\n', json);
  const auto binary = std::as_bytes(std::span(*file)).subspan(end + 1);
  return Entry{{binary.begin(), binary.end()},
               nlohmann::json::parse(file->substr(json, end - json)).get<std::vector<Signature>>()};
}

void BuildCache::store(const std::string& identity, const Entry& entry) const {
  std::string body = nlohmann::json(entry.signatures)
                         .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
                     '\n';
  body.append(reinterpret_cast<const char*>(entry.binary.data()), entry.binary.size());

  // A rename is atomic, so another process sees the whole file or none.
  const fs::path draft = folder_ / ("draft-" + std::to_string(std::random_device()()) + kExtension);
  std::ofstream(draft, std::ios::binary) << hash_of(identity + body) << '\n' << body;
  std::error_code ignored;
  fs::rename(draft, path_of(identity), ignored);
  trim();
}

void BuildCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; !error && file != end;
       file.increment(error)) {
    std::error_code gone;
    const std::uintmax_t bytes = file->file_size(gone);
    if (gone || file->path().extension() != kExtension) continue;
    files.emplace_back(file->last_write_time(gone), bytes, file->path());
  }
  std::ranges::sort(files, std::greater());
  std::uintmax_t total = 0;
  for (const auto& [time, bytes, path] : files) {
    total += bytes;
    if (total > kMostBytes) fs::remove(path, error);
  }
}

}  // namespace clweave::opencl
