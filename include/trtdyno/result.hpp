#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trtdyno/export.hpp"
#include "trtdyno/tensor.hpp"

// Members are named as the JSON keys are; docs/json.md describes each.
namespace trtdyno {

/// A 95% confidence interval.
struct Interval {
  double lo = 0;
  double hi = 0;
};

/// Statistics of a series of timings, in milliseconds.
struct Distribution {
  std::size_t count = 0;
  double min = 0;
  double mean = 0;
  double median = 0;
  double p90 = 0;
  double p95 = 0;
  double p99 = 0;
  double max = 0;
  std::optional<double> stddev;             ///< Absent for a single timing.
  std::optional<Interval> median_interval;  ///< Absent when there are too few timings.
  bool converged = false;                   ///< The interval is as narrow as was asked.
  std::vector<double> samples;              ///< In the order of measuring.
};

struct Throughput {
  double inferences_per_s = 0;
  double samples_per_s = 0;
};

/// How the inferences were issued. Timings from different modes are not comparable.
struct Mode {
  std::string load = "serial";
  bool copies = false;
  bool cuda_graph = false;
  bool flush_l2 = false;
  int streams = 1;
};

struct ModelIdentity {
  std::string path;  ///< Empty for a model given as bytes.
  std::string hash;  ///< Of the content, external weights included.
};

struct BackendIdentity {
  std::string name;
  std::string version;
  std::string driver;   ///< "native" or "python", for TensorRT.
  std::string library;  ///< The file that was loaded.
  std::string device;   ///< The GPU's or the CPU's name.
  std::optional<int> threads;
};

struct Precision {
  std::string requested;  ///< Empty: the model as it is.
  std::string method;     ///< "builder", or empty where nothing was changed.
  bool timing_only = false;
};

/// Where the wall-clock time went, in milliseconds.
struct WallTimes {
  std::optional<double> build;
  std::optional<double> load;
  std::optional<double> warmup;
  std::optional<double> measure;
};

/// One layer's time in the profiling pass.
struct LayerTime {
  std::string name;
  std::vector<std::string> onnx_nodes;
  double mean_ms = 0;
  double median_ms = 0;
  std::optional<Interval> median_interval_ms;
  double share = 0;  ///< Of the sum of all layers' means, from 0 to 1.
};

enum class Status { ok, failed, interrupted };

struct Result {
  std::string id;
  std::string name;
  Status status = Status::ok;
  std::string error;
  ModelIdentity model;
  BackendIdentity backend;
  Precision precision;
  /// The build options that differ from the defaults, by their command-line names.
  std::map<std::string, std::string> recipe;
  /// "hit", "miss" or "bypassed"; empty where no TensorRT engine was built.
  std::string engine_cache;
  std::vector<TensorInfo> inputs;
  std::optional<std::int64_t> batch;
  std::optional<Mode> mode;
  std::optional<std::size_t> warmup_count;
  WallTimes wall_ms;
  std::optional<Distribution> latency_ms;
  /// "enqueue", "copy_in", "compute" and "copy_out", those that were measured.
  std::map<std::string, Distribution> phases_ms;
  std::optional<Throughput> throughput;
  std::vector<LayerTime> layers;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

/// The document that `trtdyno bench --json` writes.
TRTDYNO_API std::string to_json(const Result& result);
/// The text that `trtdyno bench` prints.
TRTDYNO_API std::string to_text(const Result& result);

}  // namespace trtdyno
