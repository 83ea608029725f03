#include "benchmarks/contest.h"

#include <clweave/clweave.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

// After the cold run and the warm-up, rounds go on until both of these are reached.
constexpr std::size_t kWarmUpRounds = 2;
constexpr std::size_t kFewestRounds = 7;
constexpr std::chrono::seconds kShortestContest(3);

std::string& selection() {
  static std::string text;
  return text;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

void hold_contest(const std::string& title, std::size_t units, const Contenders& contenders) {
  std::vector<std::vector<double>> times(contenders.size());
  std::vector<std::uint32_t> agreed;
  const auto end = Clock::now() + kShortestContest;
  for (std::size_t round = 0; round <= kWarmUpRounds + kFewestRounds || Clock::now() < end;
       ++round) {
    // The order rotates, so that nobody always inherits the same neighbour's caches and threads.
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t index = (round + turn) % contenders.size();
      Contender& contender = *contenders[index];
      contender.reset();
      const auto start = Clock::now();
      contender.run();
      const std::chrono::duration<double, std::micro> time = Clock::now() - start;
      times[index].push_back(time.count() / static_cast<double>(units));
      const std::vector<std::uint32_t> result = contender.result();
      if (agreed.empty()) agreed = result;
      if (result.empty() || result != agreed) {
        throw std::runtime_error(title + ": the result of " + contender.name + " differs");
      }
    }
  }

  const auto warm = [&](const std::vector<double>& rounds) {
    return median({rounds.begin() + 1 + kWarmUpRounds, rounds.end()});
  };
  std::printf("%s\n", title.c_str());
  for (std::size_t index = 0; index < contenders.size(); ++index) {
    std::printf("  %-34s %10.2f %10.2f", contenders[index]->name.c_str(), times[index][0],
                warm(times[index]));
    if (index != 0) {
      // A shared machine changes pace between rounds, so each round gives its own ratio.
      std::vector<double> ratios(times[0].size());
      std::ranges::transform(times[index], times[0], ratios.begin(), std::divides());
      std::printf(" %7.2fx %7.2fx", ratios[0], warm(ratios));
    }
    std::printf("  %s\n", contenders[index]->note().c_str());
  }
  std::fflush(stdout);
}

bool is_selected(const std::string& title) { return title.find(selection()) != std::string::npos; }

int run_main(int argc, char** argv, void (*body)()) try {
  if (argc > 1) selection() = argv[1];
  std::printf("%s\n%-36s %10s %10s %8s %8s\n", clweave::Runtime().device_name().c_str(),
              "us each; speed of the first row", "cold", "warm", "cold", "warm");
  body();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace bench
