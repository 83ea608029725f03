// Khronos' headers, and the helpers that every driver call shares.
#pragma once

// opencl.hpp supplies handles only. Its other members behave by macros that a user's program may
// set differently, and the linker would pick either version.
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300  // For SPIR-V. All else is OpenCL 1.2.
#endif
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace clweave::opencl {

/// Throws an `Error` that names the call and the code.
[[noreturn, gnu::cold]] void fail(cl_int status, std::string_view call);

inline void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail(status, call);
}

/// Calls a `clCreate...` function and takes over its result.
template <class Handle, class Create, class... Arguments>
Handle create(const char* call, Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Handle handle(create(arguments..., &status));
  check(status, call);
  return handle;
}

/// These call a `clGet...Info` function, given all its arguments before the size.
template <class T, class Query, class... Arguments>
T info(Query query, Arguments... arguments) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
  check(query(arguments..., sizeof value, &value, nullptr), "a query");
  return value;
}

template <class T, class Query, class... Arguments>
std::vector<T> info_list(Query query, Arguments... arguments) {
  std::size_t bytes = 0;
  check(query(arguments..., 0, nullptr, &bytes), "a query");
  std::vector<T> values(bytes / sizeof(T));  // NOLINT(bugprone-sizeof-expression): as above
  if (bytes != 0) check(query(arguments..., bytes, values.data(), nullptr), "a query");
  return values;
}

template <class Query, class... Arguments>
std::string info_text(Query query, Arguments... arguments) {
  std::vector<char> text = info_list<char>(query, arguments...);
  text.push_back('\0');
  return text.data();
}

}  // namespace clweave::opencl
