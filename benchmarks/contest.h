// Times several ways of doing the same work, in turns, and checks that they agree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace bench {

class Contender {
 public:
  explicit Contender(std::string name) : name(std::move(name)) {}
  virtual ~Contender() = default;

  /// Restores the input. Not timed.
  virtual void reset() {}
  /// Does the work and waits for it.
  virtual void run() = 0;
  /// Not timed.
  virtual std::vector<std::uint32_t> result() = 0;

  /// Anything else worth printing about the last run.
  virtual std::string note() { return {}; }

  const std::string name;
};

using Contenders = std::vector<std::unique_ptr<Contender>>;

/// Prints a row for each contender: its time for one of `units`, cold and warm, and how many times
/// faster the first contender is. Throws if any result differs from the others.
void hold_contest(const std::string& title, std::size_t units, const Contenders& contenders);

/// Runs `body` as a benchmark's `main`: the first argument, if any, selects contests by title.
int run_main(int argc, char** argv, void (*body)());
bool is_selected(const std::string& title);

}  // namespace bench
