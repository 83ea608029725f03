#include "runtime/opencl/program_text.h"

#include <algorithm>
#include <sstream>

#include "runtime/fuse/preprocess.h"
#include "runtime/opencl/probe.h"

namespace clweave::opencl {
namespace {

// An answer can open a branch with further questions.
constexpr int kMostRoundsOfQuestions = 8;

fuse::Preprocessed preprocess(const Device& device, const BuildCache& cache, const Source& source,
                              const Snapshot& snapshot, const std::vector<std::string>& defines,
                              const std::string& flags) {
  const auto find_include = [&](const std::string& includer,
                                const std::string& name) -> std::optional<fuse::SourceFile> {
    const auto path = snapshot.includes.find({includer, name});
    if (path == snapshot.includes.end()) return std::nullopt;
    return fuse::SourceFile{path->second, snapshot.files.at(path->second)};
  };
  fuse::DriverMacros macros;
  for (int round = 0; round < kMostRoundsOfQuestions; ++round) {
    fuse::Preprocessed result = fuse::preprocess(source.text, defines, macros, find_include);
    if (result.questions.empty()) return result;
    macros.merge(predefined_macros(device, cache, result.questions, flags));
  }
  return {.tokens = {},
          .questions = {},
          .error = "its conditions on the driver's macros nest too deeply"};
}

}  // namespace

ProgramText read_text(const Device& device, const BuildCache& cache,
                      const std::optional<Source>& source,
                      const std::optional<Snapshot>& snapshot) {
  if (!snapshot) return {source ? "the files that it includes are not known" : "it has no source"};
  const BuildOptions options = parse_options(source->options);
  std::string flags;
  for (const std::string& flag : options.flags) {
    if (flag.starts_with("-U")) return {"it is built with -U"};
    if (flag != "-w" && flag != "-Werror") flags += flag + ' ';
  }
  fuse::Preprocessed text;
  try {
    text = preprocess(device, cache, *source, *snapshot, options.defines, flags);
  } catch (const Error& error) {
    text.error = build_failure(error);
  }
  if (!text.error.empty()) return {"its source was not understood: " + text.error};
  return {"", std::make_shared<const fuse::Outline>(text.tokens), flags};
}

std::string build_failure(const Error& error) {
  std::istringstream log(error.what());
  std::string first;
  std::getline(log, first);
  for (std::string line; std::getline(log, line);) {
    if (line.find("error") != std::string::npos) return line;
  }
  return first;
}

}  // namespace clweave::opencl
