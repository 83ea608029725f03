#include "runtime/api/settings.h"

#include <clweave/error.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <cstdlib>
#include <string_view>

namespace clweave::api {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one
  return value != nullptr ? value : "";
}

std::string find_cache_folder() {
  for (const auto& [name, below] :
       {std::pair("CLWEAVE_CACHE", ""), std::pair("XDG_CACHE_HOME", "/clweave"),
        std::pair("HOME", "/.cache/clweave")}) {
    if (const std::string folder = variable(name); !folder.empty()) return folder + below;
  }
  return {};
}

Mapping parse_mapping(const std::string& text) {
  if (text.empty()) return Mapping::automatic;
  std::string names;
  for (const Mapping mapping : kMappings) {
    if (text == name_of(mapping)) return mapping;
    names += (names.empty() ? "" : ", ") + std::string(name_of(mapping));
  }
  throw Error("CLWEAVE_MAPPING is \"" + text + "\"; expected one of " + names);
}

bool parse_switch(const char* name) {
  const std::string text = boost::to_lower_copy(variable(name), std::locale::classic());
  if (text == "1" || text == "on" || text == "true" || text == "yes") return true;
  if (text.empty() || text == "0" || text == "off" || text == "false" || text == "no") return false;
  throw Error(name + (" is \"" + variable(name)) + "\"; expected 1 or 0");
}

}  // namespace

Settings::Settings(const Options& options)
    : Options(options),
      dot_path(variable("CLWEAVE_DOT")),
      trace_path(variable("CLWEAVE_TRACE")),
      cache_folder(find_cache_folder()) {
  trace = trace || !dot_path.empty() || !trace_path.empty();
  if (devices.empty()) devices = variable("CLWEAVE_DEVICES");
  if (mapping == Mapping::automatic) mapping = parse_mapping(variable("CLWEAVE_MAPPING"));
  check = check || parse_switch("CLWEAVE_CHECK");
  if (check) fusion = Fusion::never;
}

Mapping mapping_for(const opencl::Device& device, Mapping wanted) {
  if (wanted == Mapping::automatic) {
    return device.has_out_of_order_queue && device.quirks.prefers_out_of_order
               ? Mapping::out_of_order_queue
               : Mapping::in_order_queues;
  }
  if (wanted == Mapping::out_of_order_queue && !device.has_out_of_order_queue) {
    throw Error(device.name + " has no out-of-order queue; use Mapping::automatic",
                CL_INVALID_QUEUE_PROPERTIES);
  }
  return wanted;
}

}  // namespace clweave::api
