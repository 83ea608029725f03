#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/fuse/tokens.h"

namespace clweave::fuse {

/// What the driver's compiler defines a name as, or nothing.
using DriverMacros = std::map<std::string, std::optional<std::string>>;

struct SourceFile {
  std::string path;
  std::string text;
};

/// The file that an `#include` names. The main text has an empty path.
using FindInclude =
    std::function<std::optional<SourceFile>(const std::string& includer, const std::string& name)>;

struct Preprocessed {
  Tokens tokens;
  /// Names that conditions have tested and that the driver may define. While there are any, the
  /// rest is a guess.
  std::set<std::string> questions;
  std::string error;
};

/// Expands the program's own macros and includes, and leaves the driver's macros as they are.
/// Each of `defines` is `NAME` or `NAME=value`.
Preprocessed preprocess(const std::string& text, const std::vector<std::string>& defines,
                        const DriverMacros& driver, const FindInclude& find_include);

}  // namespace clweave::fuse
