#pragma once

#include <cstdint>
#include <optional>

#include "core/files.hpp"
#include "core/text.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/compare.hpp"
#include "trtdyno/options/tune.hpp"
#include "trtdyno/triton.hpp"

namespace trtdyno::cli {

/// Everything that options can set.
struct Settings {
  Options options;
  MeasureOptions measure;

  bool has_target_error = false;
  EnergyOptions sensor;
  CompareOptions compare;
  std::string name;
  std::string tag;

  bool parallel = false;
  fs::path suite;
  fs::path baseline;
  std::optional<double> margin;
  int shard = 0;
  int shards = 1;

  bool isolate = false;
  std::vector<WorkerOptions> workers;
  bool all_gpus = false;
  std::string ray;
  std::optional<Seconds> timeout;

  TuneOptions tune;
  fs::path folder;
  std::string server;
  TritonOptions triton;

  DataOptions data;
  bool per_class = false;
  fs::path predictions;
  std::optional<double> max_drop;
  std::string against;
  CheckOptions check;
  bool reduces_mismatch = false;

  fs::path json;
  fs::path csv;
  fs::path markdown;
  fs::path html;
  fs::path trace;
  fs::path log;
  bool verbose = false;

  fs::path output;
  fs::path ultralytics_metadata;
  fs::path saved_inputs;
  fs::path debug_output;
  bool show_network = false;
  fs::path exported_network;
  std::optional<std::uint64_t> cache_limit;

  double gate_margin() const { return margin.value_or(0.05); }
  EvaluateOptions evaluation() const {
    return {.data = data,
            .per_class = per_class,
            .predictions = !predictions.empty(),
            .max_drop = max_drop,
            .baseline = baseline};
  }

  /// The files that may be "-", for standard output.
  std::vector<fs::path> documents() const {
    return {json, csv, markdown, html, trace, predictions};
  }
  /// A format for programs goes there, so nothing else may.
  bool takes_standard_output() const { return holds(documents(), "-"); }
};

}  // namespace trtdyno::cli
