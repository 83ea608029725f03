#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "runtime/exec/buffer_record.h"

namespace clweave::exec {

/// Makes a runtime's buffer records, and finds them again. But for the `const` ones that
/// create and `is_over_staging_limit`, it needs the executor's lock.
class Registry {
 public:
  Registry(std::uint64_t runtime_id, std::size_t budget)
      : runtime_id_(runtime_id), budget_(budget) {}

  std::shared_ptr<BufferRecord> create(const Layout& layout);
  /// For use within one call: written before it is read, and counted as staged while it lives.
  [[nodiscard]] std::shared_ptr<BufferRecord> create_temporary(const Layout& layout) const;

  /// The same for one replay, which binds it no sooner than its first task can run.
  [[nodiscard]] std::shared_ptr<BufferRecord> create_scratch(const Layout& layout) const;

  /// The record of a program's own memory, which is the same each time, so that hazards are too.
  std::shared_ptr<BufferRecord> adopt(const Layout& layout, opencl::Memory memory);
  /// Makes such memory the storage of an existing buffer.
  void attach(const std::shared_ptr<BufferRecord>& buffer, opencl::Memory memory);
  [[nodiscard]] bool is_attached(const BufferRecord& buffer) const;
  /// Lets go of adopted memory that has no handle left, if `is_idle(contents)`.
  template <class IsIdle>
  void release_adopted(IsIdle is_idle) {
    std::erase_if(adopted_, [&](const auto& entry) {
      const auto& buffer = entry.second;
      return buffer.use_count() == 1 && buffer->current.use_count() == 1 &&
             is_idle(*buffer->current);
    });
    next_release_ = 2 * adopted_.size() + kAdoptedBeforeRelease;
  }
  /// So much has been adopted that the release cannot wait for an idle device.
  [[nodiscard]] bool must_release_adopted() const { return adopted_.size() >= next_release_; }

  /// Whether device buffers take so much of the budget that they may not all fit. The rest of it is
  /// left for rounding and renaming.
  [[nodiscard]] bool is_tight() const { return *census_ > budget_ / 8 * 5; }

  void count_as_staged(Contents& contents) const;
  [[nodiscard]] bool is_over_staging_limit() const;

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& listed : buffers_) {
      if (const auto buffer = listed.lock()) visit(*buffer);
    }
  }

 private:
  static constexpr std::size_t kAdoptedBeforeRelease = 16;

  struct Staged {
    std::atomic<std::size_t> bytes = 0;
    std::atomic<std::size_t> blocks = 0;
  };

  [[nodiscard]] std::shared_ptr<BufferRecord> make(const Layout& layout) const;

  std::uint64_t runtime_id_;
  std::size_t budget_;
  std::shared_ptr<std::atomic<std::size_t>> census_ = std::make_shared<std::atomic<std::size_t>>(0);
  std::vector<std::weak_ptr<BufferRecord>> buffers_;
  std::map<cl_mem, std::shared_ptr<BufferRecord>> adopted_;
  std::size_t next_release_ = kAdoptedBeforeRelease;
  std::shared_ptr<Staged> staged_ = std::make_shared<Staged>();
};

}  // namespace clweave::exec
