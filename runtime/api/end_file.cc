#include "runtime/api/end_file.h"

#include <cstdio>
#include <fstream>
#include <map>
#include <mutex>

#include "runtime/api/misuse.h"

namespace clweave::api {
namespace {

namespace fs = std::filesystem;

struct Written {
  std::mutex mutex;
  /// By how many runtimes that had tasks.
  std::map<fs::path, std::size_t> counts;
};

Written& written() {
  static auto* const instance = new Written;  // A global runtime ends after any static here.
  return *instance;
}

}  // namespace

EndFile::EndFile(const char* variable, const std::string& path) : variable_(variable) {
  if (path.empty()) return;
  path_ = fs::absolute(path);
  // Opening a pipe twice would end its reader.
  if (!fs::is_fifo(path_) && !std::ofstream(path_, std::ios::app)) {
    misuse(variable, ": cannot write to ", path);
  }
}

void EndFile::write(bool was_idle, const std::function<void(std::ostream&)>& dump) const noexcept
    try {
  if (path_.empty()) return;
  const std::scoped_lock lock(written().mutex);
  std::size_t& earlier = written().counts[path_];
  if (earlier != 0 && was_idle) return;
  if (earlier != 0 && fs::is_regular_file(fs::symlink_status(path_))) {
    fs::rename(path_, fs::path(path_).replace_extension(std::to_string(earlier) +
                                                        path_.extension().string()));
  }
  earlier += was_idle ? 0 : 1;
  std::ofstream file;
  file.exceptions(std::ios::badbit | std::ios::failbit);
  file.open(path_);
  dump(file);
  file.close();
} catch (const std::exception& error) {
  std::fprintf(stderr, "clweave: %s: cannot write to %s: %s\n", variable_, path_.c_str(),
               error.what());
}

}  // namespace clweave::api
