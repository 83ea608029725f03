#pragma once

#include <oneapi/tbb/concurrent_queue.h>

#include <memory>
#include <utility>

namespace clweave::memory {

/// Catches objects when their last handle is dropped, so that the dropping thread never waits for
/// the driver. Once the box is gone, objects are simply destroyed.
template <class T>
class DropBox {
 public:
  std::shared_ptr<T> share(std::unique_ptr<T> object) {
    return {object.release(), [box = std::weak_ptr(dropped_)](T* raw) {
              std::unique_ptr<T> owned(raw);
              if (const auto dropped = box.lock()) dropped->push(std::move(owned));
            }};
  }

  /// The oldest dropped object, or null.
  std::unique_ptr<T> take() {
    std::unique_ptr<T> object;
    dropped_->try_pop(object);
    return object;
  }

  void destroy_dropped() {
    while (take()) {
    }
  }

 private:
  using Queue = tbb::concurrent_queue<std::unique_ptr<T>>;
  std::shared_ptr<Queue> dropped_ = std::make_shared<Queue>();
};

}  // namespace clweave::memory
