#pragma once

#include <clweave/buffer.h>
#include <clweave/opencl.h>

namespace clweave {

/// A shared handle to a 2-D or 3-D image, from `Runtime::image`. `T` is one pixel as the host sees
/// it. Tasks access an image whole.
template <class T>
class Image : public detail::Elements<T> {
 public:
  using detail::Elements<T>::Elements;
};

}  // namespace clweave
