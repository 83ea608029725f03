#include "runtime/opencl/source.h"

#include <clweave/error.h>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <boost/tokenizer.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <regex>
#include <set>
#include <sstream>
#include <vector>

namespace clweave::opencl {
namespace {

namespace fs = std::filesystem;

// Joins continued lines and drops comments, as the preprocessor does before it reads directives.
std::string without_comments(std::string text) {
  boost::erase_all(text, "\\\r\n");
  boost::erase_all(text, "\\\n");
  std::string code;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quote == 0 && text.compare(i, 2, "/*") == 0) {
      i = std::min(text.find("*/", i + 2), text.size()) + 1;
      code += ' ';
    } else if (quote == 0 && text.compare(i, 2, "//") == 0) {
      i = std::min(text.find_first_of("\r\n", i), text.size()) - 1;
    } else {
      const char c = text[i] == '\r' ? '\n' : text[i];
      code += c;
      if (quote != 0 && c == '\\' && i + 1 < text.size()) code += text[++i];
      if (c == '\n' || c == quote) {
        quote = 0;
      } else if (quote == 0 && (c == '"' || c == '\'')) {
        quote = c;
      }
    }
  }
  return code;
}

// Ignores conditions and the search order, and so hashes more files than a build may read.
class IncludeScan {
 public:
  explicit IncludeScan(const BuildOptions& options) {
    folders_.insert(folders_.end(), options.folders.begin(), options.folders.end());
    // Such as -include and -isystem.
    is_complete = std::ranges::none_of(
        options.flags, [](const std::string& flag) { return flag.starts_with("-i"); });
  }

  void scan(const std::string& text, const std::string& includer, const fs::path& folder) {
    static const std::regex kDirective(
        R"((?:#\s*(?:include(?:_next)?|import)\b|__has_include\w*\s*\()\s*(?:["<]([^">]*)[">])?)");
    hashes += hash_of(text);
    std::istringstream lines(without_comments(text));
    for (std::string line; std::getline(lines, line);) {
      if (line.find('#') == std::string::npos) continue;
      for (std::sregex_iterator match(line.begin(), line.end(), kDirective), end; match != end;
           ++match) {
        is_complete = is_complete && (*match)[1].matched;
        const std::string name = match->str(1);
        const std::string neighbour = visit(folder / name);
        std::set<std::string> candidates;
        for (const fs::path& other : folders_) candidates.insert(visit(other / name));
        if (match->str().ends_with('"') && !includer.empty() && !neighbour.empty())
          candidates = {neighbour};
        candidates.erase("");
        if (candidates.size() == 1) snapshot.includes[{includer, name}] = *candidates.begin();
      }
    }
  }

  Snapshot snapshot;
  std::string hashes;
  bool is_complete;

 private:
  // Returns the file's canonical path, or nothing if it cannot be read.
  std::string visit(const fs::path& path) {
    std::error_code missing;
    std::string file = fs::canonical(path, missing).string();
    hashes += file + '\n';
    if (missing || snapshot.files.contains(file)) return file;
    const auto text = read_file(file);
    if (!text) return {};
    scan(snapshot.files[file] = *text, file, path.parent_path());
    return file;
  }

  std::vector<fs::path> folders_{"."};
};

}  // namespace

Source source_from_text(std::string_view text, std::string_view options) {
  // Drivers put a prelude before the source, after which a byte-order mark is a syntax error.
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return {std::string(text) + '\n', std::string(options)};
}

// The compiler then finds the file's neighbours and names it in its log. A -I option would do the
// first too, but drivers disagree on how to quote one.
Source source_from_file(const fs::path& path, std::string_view options) {
  if (!read_file(path)) throw Error("cannot read the kernel file " + path.string());
  const std::string absolute = fs::absolute(path).string();
  if (absolute.find_first_of("\"\r\n") != std::string::npos) {
    throw Error("OpenCL C cannot name a file with a quote or line break in its path: " + absolute);
  }
  return {"#include \"" + absolute + "\"\n", std::string(options)};
}

std::optional<Snapshot> snapshot_of(const Source& source) {
  IncludeScan scan(parse_options(source.options));
  scan.scan(source.text, "", ".");
  if (!scan.is_complete) return std::nullopt;
  scan.snapshot.fingerprint = hash_of(scan.hashes + source.options);
  return std::move(scan.snapshot);
}

bool is_unchanged(const Source& source, const std::optional<Snapshot>& snapshot) {
  const auto now = snapshot ? snapshot_of(source) : std::nullopt;
  return now && now->fingerprint == snapshot->fingerprint;
}

BuildOptions parse_options(const std::string& options) {
  const boost::escaped_list_separator<char> shell_words("", " \t\n", "\"");
  BuildOptions parsed;
  std::string pending;  // As in "-I folder".
  for (const std::string& next : boost::tokenizer(options, shell_words)) {
    const std::string word = std::exchange(pending, {}) + next;
    if (word == "-D" || word == "-I") {
      pending = word;
    } else if (word.starts_with("-D") || word.starts_with("-I")) {
      (word[1] == 'D' ? parsed.defines : parsed.folders).push_back(word.substr(2));
    } else if (!word.empty()) {
      parsed.flags.push_back(word);
    }
  }
  return parsed;
}

std::string hash_of(std::string_view bytes) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
  std::string text;
  boost::algorithm::hex_lower(hash.digest, std::end(hash.digest), std::back_inserter(text));
  return text;
}

std::optional<std::string> read_file(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error)) return std::nullopt;
  const std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace clweave::opencl
