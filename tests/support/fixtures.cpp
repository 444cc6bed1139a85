#include "support/fixtures.hpp"

#include <cmath>
#include <cstdlib>

#include "core/atomic_file.hpp"

namespace trtdyno::test {

InScratchFolder::InScratchFolder() { ::setenv("XDG_CACHE_HOME", path("cache").c_str(), 1); }

fs::path InScratchFolder::write(const std::string& name, std::string_view content) const {
  fs::create_directories(path(name).parent_path());
  write_atomically(path(name), content);
  return path(name);
}

Observer Transcript::observer() {
  return {.on_message = [this](Severity severity, std::string_view text) {
    if (severity == Severity::note) notes.emplace_back(text);
    if (severity == Severity::warning) warnings.emplace_back(text);
    if (severity == Severity::log) log.append(text).push_back('\n');
  }};
}

fs::path shared_data(const std::string& name) {
  const std::string chosen = environment("TRTDYNO_TEST_DATA");
  return fs::path(chosen.empty() ? TRTDYNO_SHARED_DATA : chosen) / name;
}

double relative_error(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape()) return INFINITY;
  double largest = 1e-30;
  double worst = 0;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const double difference = std::abs(actual.get(index) - expected.get(index));
    if (std::isnan(difference)) return INFINITY;
    worst = std::max(worst, difference);
    largest = std::max(largest, std::abs(expected.get(index)));
  }
  return worst / largest;
}

}  // namespace trtdyno::test
