// Each of these checks a call and adds its tasks to a batch.
#pragma once

#include <clweave/access.h>

#include <cstddef>
#include <memory>
#include <span>

#include "runtime/api/batch.h"

namespace clweave::api {

void add_upload(Batch& batch, const detail::BufferView& view, std::span<const std::byte> data,
                std::size_t element_size);
/// The outcome tells when `data` is free again.
std::shared_ptr<exec::Outcome> add_borrowed_upload(Batch& batch, const detail::BufferView& view,
                                                   std::span<const std::byte> data,
                                                   std::size_t element_size);
void add_fill(Batch& batch, const detail::BufferView& view, std::span<const std::byte> value);
void add_copy(Batch& batch, const detail::PartView& source, const detail::PartView& target,
              std::size_t element_size);

}  // namespace clweave::api
