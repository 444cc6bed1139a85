#include "core/fail.hpp"
#include "core/units.hpp"
#include "measure/sampler.hpp"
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

}  // namespace

const OptionGroup& measure_options() {
  static const OptionGroup group{
      "Measurement",
      {
          {"warmup", "N|TIME",
           "A fixed warm-up, such as 100 (runs) or 500ms (default: until steady)", set_warmup},
          {"iterations", "N", "A fixed number of runs (default: until the median is known)",
           [](Settings& s, const Argument& a) { s.measure.length.iterations = to_count(a, 1); }},
          {"duration", "TIME", "A fixed time, such as 3s; with --iterations, both are minimums",
           [](Settings& s, const Argument& a) {
             s.measure.length.time = parse_time(a.flag(), a.value);
           }},
          {"target-error", "PERCENT", "How closely the median must be known (default: 0.5%)",
           [](Settings& s, const Argument& a) {
             s.measure.target_error = parse_percentage(a.flag(), a.value);
           }},
          {"max-time", "TIME", "Stop trying for that after this long (default: 10s)",
           [](Settings& s, const Argument& a) {
             s.measure.max_time = parse_time(a.flag(), a.value);
           }},
          {"copies", "", "Count the copies to and from the GPU",
           [](Settings& s, const Argument&) { s.measure.copies = true; }},
          {"cuda-graph", "", "Insist on a CUDA graph (default: where capture works)",
           [](Settings& s, const Argument&) { set_graph(s, true); }},
          {"no-cuda-graph", "", "Launch each kernel from the host",
           [](Settings& s, const Argument&) { set_graph(s, false); }},
          {"profile-layers", "", "Time each layer, in a separate pass",
           [](Settings& s, const Argument&) { s.measure.profile_layers = true; }},
      }};
  return group;
}

}  // namespace trtdyno::cli
