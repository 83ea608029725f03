#pragma once

#include <cstddef>
#include <string>

namespace clweave::opencl {

/// Where drivers differ in ways that they do not report. The defaults are right on any driver that
/// follows the specification.
struct Quirks {
  /// Commands start promptly without `clFlush`.
  bool starts_unflushed = false;
  /// `clWaitForEvents` gives up the core instead of spinning on it.
  bool waits_asleep = false;
  /// Any call on a second thread puts a launch in progress to sleep, for many times its length.
  bool calls_collide = false;
  /// One out-of-order queue overlaps work at least as well as several in-order queues do.
  bool prefers_out_of_order = false;
  /// A kernel with `local` variables still works when another kernel calls it.
  bool calls_kernels_with_locals = false;
  /// A rectangular copy between buffers, or a copy with an image, may crash on a sub-buffer.
  bool shaped_copies_need_parents = true;
  /// Releasing a sub-buffer that overlaps another does not crash.
  bool sub_buffers_may_overlap = false;
  /// A kernel that is given a sub-buffer sees the start of the parent.
  bool ignores_origins = false;
  /// It may abort when one kernel runs over two different grids at once.
  bool grids_collide = false;
  /// A rectangular read or write packs the host's rows, whatever their pitch.
  bool ignores_host_pitch = false;
  /// An enqueue spins while its queue holds much more than this many unfinished commands.
  std::size_t queue_depth = ~std::size_t{0};
};

struct Driver {
  std::string platform_name;
  std::string version;
  std::string device_version;
  bool is_cpu;
};

Quirks quirks_of(const Driver& driver);

/// What is right on either driver.
Quirks quirks_of_both(const Quirks& a, const Quirks& b);

}  // namespace clweave::opencl
