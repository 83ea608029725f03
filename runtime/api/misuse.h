#pragma once

#include <clweave/buffer.h>
#include <clweave/error.h>

#include <cstdint>
#include <sstream>
#include <string>

#include "runtime/exec/buffer_record.h"

namespace clweave::api {

/// Throws an `Error` made of the parts. Kept out of line, so that checks cost only their tests.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void misuse(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw Error(message.str());
}

inline bool is_own(const detail::BufferView& view, std::uint64_t runtime_id) {
  return view.record && view.record->runtime_id == runtime_id;
}

/// For a handle that is not `is_own`. `where` begins the message.
template <class Where>
[[noreturn]] void refuse_foreign(const detail::BufferView& view, const Where& where) {
  if (!view.record) misuse(where, ": expected a buffer from Runtime::buffer, got an empty handle");
  misuse(where, ": buffer \"", view.record->name, "\" belongs to another runtime");
}

template <class Where>
exec::BufferRecord& own_buffer(const detail::BufferView& view, std::uint64_t runtime_id,
                               const Where& where) {
  if (!is_own(view, runtime_id)) refuse_foreign(view, where);
  return *view.record;
}

}  // namespace clweave::api
