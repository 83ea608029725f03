#pragma once

#include "tests/support/fixtures.h"

namespace clweave::test {

inline Options with(Fusion fusion, Mapping mapping = Mapping::automatic) {
  Options options = with(mapping);
  options.fusion = fusion;
  return options;
}

inline std::string dot_of(const Graph& graph) {
  std::ostringstream out;
  graph.dump_dot(out);
  return out.str();
}

template <class... Arguments>
std::uint64_t launches_of_replay(Runtime& rt, const Graph& graph, const Arguments&... arguments) {
  rt.wait();
  const std::uint64_t before = rt.counters().launches;
  rt.replay(graph, arguments...);
  rt.wait();
  return rt.counters().launches - before;
}

/// Oclgrind is one that cannot.
inline bool fuses_local_variables(const Runtime& rt) {
  return rt.device_name().starts_with("pthread") || rt.device_name().starts_with("NVIDIA");
}

}  // namespace clweave::test
