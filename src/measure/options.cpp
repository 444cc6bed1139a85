#include "measure/options.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "power/source.hpp"
#include "stats/percentile_bound.hpp"

namespace trtdyno::measure {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kDefaultCap = 10s;
constexpr Seconds kLongestSetting = 24h * 7;

void check_time(std::string_view option, const std::optional<Seconds>& time, bool may_be_zero) {
  if (time && !((*time > 0s || (may_be_zero && *time == 0s)) && *time <= kLongestSetting)) {
    reject("{}: expected a time above zero and up to a week, got {} s", option, time->count());
  }
}

void check_count(std::string_view option, const std::optional<std::size_t>& count,
                 std::size_t least) {
  if (count && (*count < least || *count > kMostSamples)) {
    reject("{}: expected a count from {} to {}, got {}", option, least, kMostSamples, *count);
  }
}

void check_load(const MeasureOptions& options) {
  if (const int streams = options.streams.value_or(1); streams < 1 || streams > kMostStreams) {
    reject("--streams: expected 1 to {}, got {}", kMostStreams, streams);
  }
  if (const double rate = options.rate_per_s.value_or(1); !(rate >= 1e-3 && rate <= 1e7)) {
    reject("--rate: expected 0.001 to 10000000 requests a second, got {}", rate);
  }
  if (options.max_rate && (options.rate_per_s || !options.latency_limit || options.repeat > 1))
    reject("--rate max needs a --latency-limit, such as p99:5ms, and goes with no --repeat");
  if (const double price = options.price_per_hour.value_or(1); !(price > 0 && price < 1e15))
    reject("--price: expected the price of an hour, above zero, got {}", price);
  if (options.poisson && !options.rate_per_s && !options.max_rate)
    reject("--poisson needs --rate, the mean rate of arrivals");
  if (options.flush_l2 &&
      (options.streams || options.rate_per_s || options.max_rate || options.energy)) {
    reject(
        "--flush-l2 does work of its own, which --streams, --rate and --energy would count; "
        "measure it apart");
  }
}

void check_percentile(const LatencyLimit& limit) {
  if (!(limit.percentile >= 50 && limit.percentile <= 99.99)) {
    reject("--latency-limit: expected a percentile from p50 to p99.99, got p{}", limit.percentile);
  }
  check_time("--latency-limit", limit.limit, false);
}

void check_enough_runs(const MeasureOptions& options) {
  const std::size_t fewest = fewest_samples(options);
  if (!options.length.time && options.length.iterations.value_or(fewest) < fewest) {
    reject("--latency-limit: p{:g} needs at least {} runs; raise --iterations, or leave it out",
           std::ranges::max(limits_of(options), {}, &LatencyLimit::percentile).percentile, fewest);
  }
}

}  // namespace

void check_options(const MeasureOptions& options, bool target_error_given) {
  check_count("--warmup", options.warmup.iterations, 0);
  check_time("--warmup", options.warmup.time, true);
  check_count("--iterations", options.length.iterations, 1);
  check_time("--duration", options.length.time, false);
  check_time("--max-time", options.max_time, false);
  check_time("--soak", options.soak, false);
  check_load(options);
  if (!options.latency_limit && !options.further_limits.empty())
    reject("further limits need a first one, in latency_limit");
  for (const LatencyLimit& limit : limits_of(options)) check_percentile(limit);
  check_enough_runs(options);
  if (options.energy) power::check_options(*options.energy);
  if (options.repeat < 1 || options.repeat > kMostRepeats)
    reject("--repeat: expected 1 to {}, got {}", kMostRepeats, options.repeat);
  if (!(options.target_error > 0 && options.target_error < 1)) {
    reject("--target-error: expected a share between 0% and 100%, got {}%",
           options.target_error * 100);
  }
  if ((target_error_given || options.target_error != MeasureOptions{}.target_error) &&
      is_fixed(options.length)) {
    reject(
        "--target-error says when a run may stop, and --iterations or --duration fixes its length; "
        "keep one");
  }
  if (options.max_time && is_fixed(options.length)) {
    reject(
        "--max-time caps a run that stops by itself, and --iterations or --duration fixes its "
        "length; keep one");
  }
}

Seconds time_cap(const MeasureOptions& options) { return options.max_time.value_or(kDefaultCap); }

std::vector<LatencyLimit> limits_of(const MeasureOptions& options) {
  std::vector<LatencyLimit> limits = options.further_limits;
  if (options.latency_limit) limits.insert(limits.begin(), *options.latency_limit);
  return limits;
}

std::size_t fewest_samples(const MeasureOptions& options) {
  std::size_t fewest = 0;
  for (const LatencyLimit& limit : limits_of(options))
    fewest = std::max(fewest, stats::fewest_for_quantile(limit.percentile / 100));
  return fewest;
}

}  // namespace trtdyno::measure
