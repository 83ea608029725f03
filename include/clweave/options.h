#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace clweave {

/// How tasks are put onto OpenCL queues. Results are the same under all of them.
enum class Mapping {
  automatic,           ///< The faster of the last two on this driver.
  serial,              ///< One in-order queue, in program order.
  in_order_queues,     ///< A queue for each chain, and events only between chains.
  out_of_order_queue,  ///< One out-of-order queue, with minimal wait lists.
};

inline constexpr std::array kMappings{Mapping::automatic, Mapping::serial, Mapping::in_order_queues,
                                      Mapping::out_of_order_queue};

/// The enumerator's name, which is also its value in CLWEAVE_MAPPING.
constexpr std::string_view name_of(Mapping mapping) {
  switch (mapping) {
    case Mapping::automatic:
      return "automatic";
    case Mapping::serial:
      return "serial";
    case Mapping::in_order_queues:
      return "in_order_queues";
    case Mapping::out_of_order_queue:
      return "out_of_order_queue";
  }
  return {};
}

/// Which launches of a recording become one. Nothing is fused under `Mapping::serial`.
enum class Fusion {
  automatic,  ///< `per_item` chains, and other launches where that is measured to be faster.
  always,     ///< All that may be, from the first replay on and with no timing.
  never,
};

struct Options {
  /// "gpu", "cpu", "all", or part of a device's or platform's name; several with commas. Every
  /// match is used. "cpu:1+3" splits one into sub-devices of so many compute units. If empty,
  /// CLWEAVE_DEVICES is read, and if that is too, the best device is used.
  std::string devices;
  /// If automatic, CLWEAVE_MAPPING is read.
  Mapping mapping = Mapping::automatic;
  /// Time every task, and keep the latest 100,000 instead of the first 1,000. CLWEAVE_TRACE and
  /// CLWEAVE_DOT turn it on.
  bool trace = false;
  Fusion fusion = Fusion::automatic;
  /// Fail each launch that breaks its declarations. If false, CLWEAVE_CHECK is read.
  bool check = false;
  /// The bytes that buffers may take on each device. The rest wait on the host. 0 is what it has.
  std::size_t memory_budget = 0;
};

}  // namespace clweave
