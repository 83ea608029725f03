#include "runtime/fuse/built_ins.h"

#include <regex>

namespace clweave::fuse {

bool is_built_in_function(std::string_view name) {
  static const std::regex kNames(
      // Mathematics.
      "(native_|half_)?(a?(cos|sin|tan)(h|pi)?|exp(2|10|m1)?|log(2|10|1p|b)?|pow[nr]?|r?sqrt|"
      "divide|recip)|"
      "atan2(pi)?|cbrt|ceil|copysign|erfc?|fabs|fdim|floor|fma|fmax|fmin|fmod|fract|frexp|hypot|"
      "ilogb|"
      "ldexp|[lt]gamma(_r)?|mad|(max|min)(mag)?|modf|nan|nextafter|remainder|remquo|rint|rootn|"
      "round|"
      "sincos|trunc|"
      // Integers.
      "abs(_diff)?|(add|sub|mad)_sat|r?hadd|c[lt]z|(mad|mul)(_hi|24)|rotate|upsample|popcount|"
      // Common, geometric and relational functions.
      "clamp|degrees|mix|radians|(smooth)?step|sign(bit)?|cross|dot|(fast_)?(distance|length|"
      "normalize)|"
      "is((not)?equal|(greater|less)(equal)?|lessgreater|finite|inf|nan|normal|(un)?ordered)|any|"
      "all|"
      "(bit)?select|"
      // Memory.
      "shuffle2?|prefetch|v(load|store)(a?_half)?[0-9]*(_rt.)?|(read|write)_image(f|h|i|ui)|"
      "atom(ic)?_(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor)|"
      "(convert|as)_(u?(char|short|int|long)|half|float|double).*");
  return std::regex_match(name.begin(), name.end(), kNames);
}

}  // namespace clweave::fuse
