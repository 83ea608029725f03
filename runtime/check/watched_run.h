#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/check/bench.h"
#include "runtime/check/checked_kernel.h"
#include "runtime/check/device_code.h"

namespace clweave::check {

/// Runs the checked copies of kernels, on the launches' own buffers. It keeps its memory for the
/// next launch.
class WatchedRun {
 public:
  WatchedRun(const Bench& bench, opencl::Kernel scan);

  /// Nothing if the copy needs more of the device than the launch has room for.
  std::optional<Complaints> run(const Job& job, exec::Uses uses);

 private:
  std::vector<TableRow> rows_for(const Job& job, exec::Uses uses);
  void send_table(const Job& job, exec::Uses uses, const std::vector<TableRow>& rows);
  void set_own_arguments(opencl::Kernel& kernel, cl_uint first) const;
  void scan(const TableRow& row, cl_int index);
  Complaints collect(const Job& job);

  const Bench& bench_;
  opencl::Kernel scan_;
  opencl::Memory table_;
  /// What the table holds, and what the driver may still be reading.
  std::vector<std::byte> sent_;
  opencl::Memory marks_;
  std::size_t mark_count_ = 0;
  std::uint8_t mark_ = 0;
  /// How many rows of the findings say that nothing was found.
  std::size_t clean_rows_ = 0;
};

}  // namespace clweave::check
