#include "runtime/exec/registry.h"

#include <utility>

namespace clweave::exec {
namespace {

constexpr std::size_t kMostStagedBytes = std::size_t{512} << 20;
// However large its frames, a stream needs a few in flight to overlap.
constexpr std::size_t kBlocksAlwaysAllowed = 6;

}  // namespace

std::shared_ptr<BufferRecord> Registry::make(const Layout& layout) const {
  auto buffer = std::make_shared<BufferRecord>(runtime_id_, layout);
  if (layout.place == Place::device || layout.place == Place::image) {
    *(buffer->current->census = census_) += layout.bytes;
  }
  return buffer;
}

std::shared_ptr<BufferRecord> Registry::create(const Layout& layout) {
  auto buffer = make(layout);
  buffer->is_fixed = layout.place == Place::none;
  buffer->current->is_new = layout.place != Place::none;
  if (buffers_.size() == buffers_.capacity()) {
    std::erase_if(buffers_, [](const auto& listed) { return listed.expired(); });
    buffers_.reserve(2 * buffers_.size());
  }
  buffers_.push_back(buffer);
  return buffer;
}

std::shared_ptr<BufferRecord> Registry::create_scratch(const Layout& layout) const {
  auto buffer = make(layout);
  buffer->is_fixed = true;
  buffer->current->is_new = false;
  return buffer;
}

std::shared_ptr<BufferRecord> Registry::create_temporary(const Layout& layout) const {
  auto buffer = create_scratch(layout);
  if (layout.place != Place::none) count_as_staged(*buffer->current);
  return buffer;
}

std::shared_ptr<BufferRecord> Registry::adopt(const Layout& layout, opencl::Memory memory) {
  if (const auto known = adopted_.find(memory.handle()); known != adopted_.end()) {
    return known->second;
  }
  auto buffer = create(layout);
  attach(buffer, std::move(memory));
  return buffer;
}

void Registry::attach(const std::shared_ptr<BufferRecord>& buffer, opencl::Memory memory) {
  adopted_[memory.handle()] = buffer;
  buffer->is_fixed = true;
  buffer->is_anchored = true;
  buffer->spares.clear();
  buffer->current = std::make_shared<Contents>(buffer->layout);
  Contents& contents = *buffer->current;
  contents.storage = std::make_shared<memory::Storage>(buffer->layout.bytes, std::move(memory));
  contents.memory = &contents.storage->memory;
  contents.is_new = false;
  contents.is_anchored = true;
}

bool Registry::is_attached(const BufferRecord& buffer) const {
  const opencl::Memory* memory = buffer.current->memory;
  return memory != nullptr && adopted_.contains(memory->handle());
}

void Registry::count_as_staged(Contents& contents) const {
  const std::size_t bytes = contents.layout.bytes;
  staged_->bytes += bytes;
  ++staged_->blocks;
  contents.ticket = {nullptr, [staged = staged_, bytes](void* /*null*/) {
                       staged->bytes -= bytes;
                       --staged->blocks;
                     }};
}

bool Registry::is_over_staging_limit() const {
  return staged_->bytes > kMostStagedBytes && staged_->blocks > kBlocksAlwaysAllowed;
}

}  // namespace clweave::exec
