#include "core/fail.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "measure/options.hpp"
#include "option.hpp"

namespace trtdyno::cli {
namespace {

std::size_t to_count(const Argument& argument, int least) {
  return static_cast<std::size_t>(to_int(argument, least, static_cast<int>(measure::kMostSamples)));
}

void set_warmup(Settings& settings, const Argument& argument) {
  if (to_number(argument.value)) {
    settings.measure.warmup = {.iterations = to_count(argument, 0)};
  } else {
    settings.measure.warmup = {.time = parse_time(argument.flag(), argument.value)};
  }
}

void set_graph(Settings& settings, bool wanted) {
  if (settings.measure.cuda_graph == !wanted)
    reject("--cuda-graph and --no-cuda-graph contradict each other; keep one");
  settings.measure.cuda_graph = wanted;
}

void set_rate(Settings& settings, const Argument& argument) {
  const std::string_view text = argument.value;
  settings.measure.max_rate = text == "max";
  if (text == "max") return;
  settings.measure.rate_per_s =
      to_number(text.ends_with("/s") ? text.substr(0, text.size() - 2) : text);
  if (!settings.measure.rate_per_s)
    reject("--rate: expected requests a second, such as 30, or max, got {}", quote(text));
}

void set_limits(Settings& settings, const Argument& argument) {
  for (const std::string& entry : split(argument.value, ",")) {
    const Names parts = split(trim(entry), ":");
    const auto percentile =
        parts.front().starts_with('p') ? to_number(parts.front().substr(1)) : std::nullopt;
    if (parts.size() != 2 || !percentile)
      reject("--latency-limit: expected a percentile and a time, such as p99:5ms, got {}",
             quote(entry));
    const LatencyLimit limit{*percentile, parse_time(argument.flag(), parts.back())};
    if (settings.measure.latency_limit) {
      settings.measure.further_limits.push_back(limit);
    } else {
      settings.measure.latency_limit = limit;
    }
  }
}

void set_generate(Settings& settings, const Argument& argument) {
  constexpr int kMostTokens = 1'000'000;
  const Names parts = split(argument.value, contains(argument.value, ":") ? ":" : ",");
  if (parts.size() != 2)
    reject("--generate: expected the prompt's tokens and the new ones, such as 128:32, got {}",
           quote(argument.value));
  settings.options.inputs.generate = {to_int({argument.option, parts.front()}, 1, kMostTokens),
                                      to_int({argument.option, parts.back()}, 1, kMostTokens)};
}

}  // namespace

const OptionGroup& timing_options() {
  static const OptionGroup group{
      "Timing",
      {
          {"warmup", "N|TIME",
           "A fixed warm-up, such as 100 (runs) or 500ms (default: until steady)", set_warmup},
          {"copies", "", "Count the copies to and from the GPU",
           [](Settings& s, const Argument&) { s.measure.copies = true; }},
          {"cuda-graph", "", "Insist on a CUDA graph (default: where capture works)",
           [](Settings& s, const Argument&) { set_graph(s, true); }},
          {"no-cuda-graph", "", "Launch each kernel from the host",
           [](Settings& s, const Argument&) { set_graph(s, false); }},
          {"flush-l2", "", "Empty the GPU's L2 cache before each inference",
           [](Settings& s, const Argument&) { s.measure.flush_l2 = true; }},
      }};
  return group;
}

const OptionGroup& name_options() {
  static const OptionGroup group{
      "Output",
      {
          {"name", "NAME", "What to call the result (default: the file's name)",
           [](Settings& s, const Argument& a) { s.name = a.value; }},
      }};
  return group;
}

const OptionGroup& tag_options() {
  static const OptionGroup group{"Output",
                                 {{"tag", "TEXT", "Mark the results, say with a commit",
                                   [](Settings& s, const Argument& a) { s.tag = a.value; }}},
                                 false};
  return group;
}

const OptionGroup& decoder_options() {
  static const OptionGroup group{
      "Input data",
      {{"generate", "PROMPT:NEW", "Decode so many new tokens after a prompt, with a real cache",
        set_generate}}};
  return group;
}

const OptionGroup& length_options() {
  static const OptionGroup group{
      "Length of the run",
      {
          {"iterations", "N", "A fixed number of runs (default: until the median is known)",
           [](Settings& s, const Argument& a) { s.measure.length.iterations = to_count(a, 1); }},
          {"duration", "TIME", "A fixed time, such as 3s; with --iterations, both are minimums",
           [](Settings& s, const Argument& a) {
             s.measure.length.time = parse_time(a.flag(), a.value);
           }},
          {"target-error", "PERCENT", "How closely the median must be known (default: 0.5%)",
           [](Settings& s, const Argument& a) {
             s.measure.target_error = parse_percentage(a.flag(), a.value);
             s.has_target_error = true;
           }},
          {"max-time", "TIME", "Stop trying for that after this long (default: 10s)",
           [](Settings& s, const Argument& a) {
             s.measure.max_time = parse_time(a.flag(), a.value);
           }},
          {"repeat", "N", "Measure over N fresh loads; with --fresh, builds",
           [](Settings& s, const Argument& a) {
             s.measure.repeat = to_int(a, 1, measure::kMostRepeats);
           }},
          {"profile-layers", "", "Time each layer, in a separate pass",
           [](Settings& s, const Argument&) { s.measure.profile_layers = true; }},
      }};
  return group;
}

const OptionGroup& load_mode_options() {
  static const OptionGroup group{
      "Load (default: one inference after another)",
      {
          {"streams", "N", "Keep N streams busy at once, with any copies overlapped",
           [](Settings& s, const Argument& a) {
             s.measure.streams = to_int(a, 1, measure::kMostStreams);
           }},
          {"rate", "N|max",
           "Requests arrive N times a second, and their waiting counts; max finds the most within "
           "the limits",
           set_rate},
          {"poisson", "", "They arrive at random, at that mean rate",
           [](Settings& s, const Argument&) { s.measure.poisson = true; }},
          {"latency-limit", "pN:TIME...",
           "Mark the best throughput within limits, such as p50:2ms,p99:5ms; they count copies",
           set_limits},
          {"price", "PER_HOUR", "The machine's price, for the cost of a million inferences",
           [](Settings& s, const Argument& a) { s.measure.price_per_hour = to_double(a); }},
      }};
  return group;
}

const OptionGroup& energy_options() {
  static const OptionGroup group{
      "Energy",
      {
          {"energy", "", "Measure power and energy too",
           [](Settings& s, const Argument&) { s.measure.energy.emplace(); }},
          {"soak", "TIME", "Run this long first, to reach a steady temperature",
           [](Settings& s, const Argument& a) { s.measure.soak = parse_time(a.flag(), a.value); }},
      }};
  return group;
}

const OptionGroup& sensor_options() {
  static const OptionGroup group{
      "Power sensor",
      {
          {"power-source", "NAME", "nvml, sysfs or tegrastats (default: the best that works)",
           [](Settings& s, const Argument& a) { s.sensor.source = a.value; }},
          {"power-interval", "TIME",
           "The time between readings (default: 10ms for NVML, else 20ms)",
           [](Settings& s, const Argument& a) {
             s.sensor.interval = parse_time(a.flag(), a.value);
           }},
          {"rails", "A,B", "The rails that add up to the total, in place of the board's own rule",
           [](Settings& s, const Argument& a) {
             s.sensor.rails = data::parse_names(a.flag(), a.value);
           }},
      }};
  return group;
}

}  // namespace trtdyno::cli
