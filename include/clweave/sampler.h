#pragma once

namespace clweave {

/// The argument for a `sampler_t` parameter.
struct Sampler {
  /// What coordinates outside the image give. The last two need normalized coordinates.
  enum class Addressing { none, clamp_to_edge, clamp, repeat, mirrored_repeat };
  enum class Filter { nearest, linear };

  /// Coordinates run from 0 to 1, instead of counting pixels.
  bool normalized = false;
  Addressing addressing = Addressing::clamp_to_edge;
  Filter filter = Filter::nearest;
};

}  // namespace clweave
