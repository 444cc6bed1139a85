// How often `compare` gives each verdict within a second, over fresh loads of two models:
// comparison_benchmark BASELINE CANDIDATE RUNS [WARMUP_MS]
#include <trtdyno/trtdyno.hpp>

#include <algorithm>
#include <array>
#include <iostream>

namespace {

using namespace trtdyno;

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

void tally(const std::vector<Job>& jobs, int runs) {
  std::array<int, 4> counts{};
  std::vector<double> speedups;
  std::vector<double> ms;
  for (int run = 0; run < runs; ++run) {
    const Report report = compare(jobs, {.max_time = Seconds(1)});
    ++counts.at(static_cast<std::size_t>(report.comparisons.front().verdict));
    speedups.push_back(report.comparisons.front().speedup.value_or(0));
    ms.push_back(report.results.front().wall_ms.measure.value_or(0));
    std::cerr << "run " << run + 1 << ": " << counts[0] << " faster so far, speed-up "
              << speedups.back() << ", " << ms.back() << " ms\n";
  }
  const auto [least, most] = std::ranges::minmax(speedups);
  std::cout << "faster " << counts[0] << ", slower " << counts[1] << ", equivalent " << counts[2]
            << ", undecided " << counts[3] << "\nspeed-up: median " << median_of(speedups)
            << ", from " << least << " to " << most << "\ncomparing, ms: median " << median_of(ms)
            << ", longest " << std::ranges::max(ms) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 4 && argc != 5)
      throw InputError("usage: comparison_benchmark BASELINE CANDIDATE RUNS [WARMUP_MS]");
    MeasureOptions measure;
    if (argc == 5) measure.warmup.time = std::chrono::milliseconds(std::stoi(argv[4]));
    tally({{Model::from_file(argv[1]), {}, measure}, {Model::from_file(argv[2]), {}, measure}},
          std::stoi(argv[3]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
