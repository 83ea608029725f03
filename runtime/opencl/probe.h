// Asks a driver's compiler what only it knows, by running a kernel that writes the answers.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "runtime/opencl/build_cache.h"
#include "runtime/opencl/device.h"

namespace clweave::opencl {

/// Runs one item of the program's kernel `clweave_probe`, whose one argument receives the answers.
void run_probe(const Device& device, const cl::Program& program, std::span<std::byte> answers);

/// What each name expands to before any source, given these flags. Nothing if it is no macro.
std::map<std::string, std::optional<std::string>> predefined_macros(
    const Device& device, const BuildCache& cache, const std::set<std::string>& names,
    const std::string& flags);

}  // namespace clweave::opencl
