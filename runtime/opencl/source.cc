#include "runtime/opencl/source.h"

#include <clweave/error.h>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/erase.hpp>
#include <boost/tokenizer.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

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
  explicit IncludeScan(const std::string& options) {
    const boost::escaped_list_separator<char> shell_words("", " \t\n", "\"");
    bool is_folder = false;
    for (const std::string& word : boost::tokenizer(options, shell_words)) {
      if (word.empty()) continue;
      if (is_folder || (word.starts_with("-I") && word.size() > 2)) {
        folders_.emplace_back(is_folder ? word : word.substr(2));
      }
      is_folder = word == "-I";
      is_complete = is_complete && !word.starts_with("-i");  // Such as -include and -isystem.
    }
  }

  void scan(const std::string& text, const fs::path& folder) {
    static const std::regex kDirective(
        R"((?:#\s*(?:include(?:_next)?|import)\b|__has_include\w*\s*\()\s*(?:["<]([^">]*)[">])?)");
    hashes += hash_of(text);
    std::istringstream lines(without_comments(text));
    for (std::string line; std::getline(lines, line);) {
      if (line.find('#') == std::string::npos) continue;
      for (std::sregex_iterator match(line.begin(), line.end(), kDirective), end; match != end;
           ++match) {
        is_complete = is_complete && (*match)[1].matched;
        visit(folder / match->str(1));
        for (const fs::path& other : folders_) visit(other / match->str(1));
      }
    }
  }

  std::string hashes;
  bool is_complete = true;

 private:
  void visit(const fs::path& path) {
    std::error_code missing;
    const fs::path file = fs::canonical(path, missing);
    hashes += file.string() + '\n';
    if (missing || !seen_.insert(file).second) return;
    if (const auto text = read_file(file)) scan(*text, path.parent_path());
  }

  std::vector<fs::path> folders_{"."};
  std::set<fs::path> seen_;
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

std::optional<std::string> fingerprint_of(const Source& source) {
  IncludeScan scan(source.options);
  scan.scan(source.text, ".");
  if (!scan.is_complete) return std::nullopt;
  return hash_of(scan.hashes + source.options);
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
