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
  std::string load = "serial";  ///< Or "pipelined", "paced" or "lockstep".
  bool copies = false;
  bool cuda_graph = false;
  bool flush_l2 = false;
  int streams = 1;
  std::optional<double> rate_per_s;
  bool poisson = false;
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

struct KeptNode {
  std::string node;
  std::string op_type;
  std::string precision;  ///< The one that it has instead.
  std::string reason;
};

/// What rewriting the graph did.
struct Conversion {
  std::int64_t opset = 0;
  /// How many nodes compute in each precision, without casts and Q/DQ.
  std::map<std::string, std::size_t> nodes;
  std::vector<KeptNode> kept;
  std::string calibration_method;
  std::optional<std::size_t> calibration_samples;
  /// The worst of the outputs against FP32 on the sample inputs, on a CPU that rounds as the
  /// precision does. Absent where the model could not be run there.
  std::optional<double> relative_error;
  std::optional<double> cosine;
  std::optional<bool> passed;
};

struct Precision {
  std::string requested;  ///< Empty: the model as it is.
  std::string method;     ///< "graph" or "builder"; empty where nothing was changed.
  bool timing_only = false;
  std::string chosen;  ///< For "best".
  std::optional<Conversion> conversion;
  /// How many of the engine's layers read each type, where TensorRT tells.
  std::map<std::string, std::size_t> layers;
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

/// The figures for the whole board are absent where its rule for a total is not known.
struct Energy {
  std::string source;  ///< "nvml-counter", "nvml-power", "sysfs" or "tegrastats".
  std::string rule;
  double window_s = 0;
  std::optional<double> mj_per_inference;
  std::optional<Interval> mj_interval;
  std::optional<double> mj_per_sample;
  std::optional<double> above_idle_mj_per_inference;
  std::optional<Interval> above_idle_mj_interval;
  std::optional<double> above_idle_mj_per_sample;
  std::optional<double> mean_w;
  std::optional<Interval> w_interval;
  std::optional<double> stddev_w;
  std::optional<double> idle_w;
  /// The mean of the power readings, against which a counter is checked.
  std::optional<double> sampled_w;
  std::vector<double> samples_w;
  std::map<std::string, double> rails_w;
};

/// The least and the most that was seen.
struct Range {
  double min = 0;
  double max = 0;
};

/// The device's state while it was measured. What could not be read is absent or empty.
struct Conditions {
  std::string gpu_uuid;
  std::string driver;
  std::string power_mode;
  std::string l4t;
  std::optional<Range> gpu_clock_mhz;
  std::optional<Range> memory_clock_mhz;
  std::optional<Range> temperature_c;
  std::optional<std::uint64_t> peak_memory_bytes;  ///< Of the device, all processes together.
  std::optional<int> other_processes;
  std::optional<double> throttled_share;  ///< Of the readings, from 0 to 1.
  std::vector<std::string> throttle_reasons;
};

struct LimitCheck {
  double percentile = 0;
  double limit_ms = 0;
  double value_ms = 0;
  std::optional<double> upper_bound_ms;  ///< Absent when there are too few timings.
  bool met = false;
};

/// How images became inputs: (pixel * pixel_max / 255 - mean) / deviation, after `fit`.
struct Preprocessing {
  std::string name;  ///< A preset, or where it was read.
  std::string fit;   ///< "center-crop", "random-crop", "letterbox" or "stretch".
  Shape size;        ///< The height and the width.
  /// Before a centre crop: the short side, or the height and the width.
  Shape resize;
  /// An odd margin gives its extra pixel to the far side. Otherwise halves round to even.
  bool crop_rounds_down = false;
  std::string filter;
  double pixel_max = 1;
  std::vector<double> mean;
  std::vector<double> deviation;
  std::string channels;  ///< "rgb", "bgr" or "grey".
  std::string layout;
  bool exif = false;
  std::optional<std::uint64_t> seed;  ///< Of a random crop.
};

struct SkippedSample {
  std::string name;
  std::string reason;
};

struct ClassAccuracy {
  std::int64_t index = 0;
  std::string name;
  std::size_t count = 0;
  std::size_t top1_correct = 0;
  std::size_t top5_correct = 0;
  Interval top1_interval;
};

struct Prediction {
  std::string name;
  std::int64_t label = 0;
  /// The label's place among the scores, from 1. Absent if a score is NaN or has overflowed.
  std::optional<std::int64_t> rank;
  std::vector<std::int64_t> top5;
  std::vector<double> top5_scores;
};

/// Rates run from 0 to 1.
struct Accuracy {
  std::size_t count = 0;
  std::size_t top1_correct = 0;
  std::size_t top5_correct = 0;
  Interval top1_interval;
  Interval top5_interval;
  std::string data;
  std::string labels;  ///< Where the labels came from.
  int label_offset = 0;
  std::int64_t classes = 0;
  std::vector<SkippedSample> skipped;  ///< They are not in `count`.
  std::vector<ClassAccuracy> per_class;
  std::vector<Prediction> predictions;
};

/// How a tensor, or some of its channels, differs from the reference.
struct Difference {
  std::string name;
  std::optional<std::int64_t> axis;
  std::vector<std::int64_t> channels;
  std::size_t count = 0;
  /// Over the elements that are finite on both sides; absent if there are none.
  std::optional<double> max_error;
  std::optional<double> mean_error;
  /// `max_error` over `reference_max`. For integers, the share of the elements that differ.
  std::optional<double> relative_error;
  std::optional<double> cosine;
  double reference_max = 0;  ///< The largest finite magnitude.
  std::size_t nan_count = 0;
  std::size_t inf_count = 0;
  std::size_t reference_nan_count = 0;
  std::size_t reference_inf_count = 0;
  /// For rows of scores: how often the best is the same, and how many of the best five are.
  std::optional<double> top1_agreement;
  std::optional<double> top5_agreement;
  /// Why it is a mismatch; empty if it is none.
  std::string problem;
};

/// A tensor that is wrong although what it is computed from is right.
struct WrongLayer {
  std::string node;
  std::string op_type;
  Difference tensor;
};

struct OutputCheck {
  bool passed = false;
  std::string reference;
  std::string precision;  ///< The one that the default limits are for.
  double max_relative_error = 0;
  double min_cosine = 0;
  std::size_t iterations = 0;
  std::vector<Difference> outputs;
  std::optional<WrongLayer> first_wrong;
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
  std::optional<Energy> energy;
  std::optional<Conditions> conditions;
  std::optional<LimitCheck> latency_limit;
  /// Each load's median, where there were several.
  std::vector<double> repeat_medians_ms;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::optional<Preprocessing> preprocessing;
  std::optional<Accuracy> accuracy;
  std::optional<OutputCheck> check;
};

enum class Verdict { faster, slower, equivalent, undecided };

struct Comparison {
  std::string baseline;  ///< The ids of two results.
  std::string candidate;
  Verdict verdict = Verdict::undecided;  ///< Of the candidate.
  double margin = 0;
  std::size_t pairs = 0;
  std::optional<double> speedup;  ///< The baseline's latency over the candidate's.
  std::optional<Interval> speedup_interval;
};

/// Two models on the same samples. A difference is the candidate's rate less the baseline's.
struct AccuracyComparison {
  std::string baseline;
  std::string candidate;
  double top1_difference = 0;
  Interval top1_difference_interval;
  double top5_difference = 0;
  Interval top5_difference_interval;
  std::size_t top1_gained = 0;  ///< The samples that only the candidate gets right.
  std::size_t top1_lost = 0;
  double top1_agreement = 0;  ///< How often they predict the same class.
};

/// What a variant loses against FP32 on the same samples.
struct Loss {
  /// In the budget's terms. Absent if the outputs are not finite.
  std::optional<double> value;
  std::optional<Interval> interval;  ///< For top-1 points.
  std::optional<double> top1_agreement;
  /// Of the outputs, over the root mean square of FP32's.
  std::optional<double> rms_error;
  bool within_budget = false;
};

/// A variant as the search saw it.
struct Trial {
  std::string name;
  std::string error;     ///< Why it failed; empty if it did not.
  std::string baseline;  ///< The trial that it was timed against.
  std::optional<double> speedup;
  std::optional<Interval> speedup_interval;
  std::optional<double> latency_ms;
  /// Absent for one that was dropped as slower.
  std::optional<Loss> loss;
  double wall_s = 0;
};

/// A part of the graph that has one precision.
struct Region {
  /// Its convolutions and products with weights.
  std::vector<std::string> nodes;
  std::size_t group = 0;  ///< Regions that are built alike share it.
  std::string precision;
  std::string reason;
};

/// Variants are named by the ids of their results.
struct Tuning {
  std::string objective;
  std::string metric;  ///< "top1_points", "relative_error" or "custom".
  double budget = 0;
  std::string winner;
  std::string best_plain;  ///< The best of one precision within the budget.
  /// The whole interval of the winner's loss lies within the budget. Absent if it has none.
  std::optional<bool> vouched;
  std::size_t search_samples = 0;
  std::size_t held_out_samples = 0;
  std::size_t builds = 0;
  double wall_s = 0;
  std::map<std::string, Loss> held_out;
  /// The variants that no other beats in latency, energy and loss at once.
  std::vector<std::string> front;
  std::vector<Region> regions;
  std::vector<Trial> trials;
};

/// The results of several jobs.
struct Report {
  std::vector<Result> results;
  std::optional<Result> round;  ///< Of jobs in lockstep.
  std::vector<Comparison> comparisons;
  std::vector<AccuracyComparison> accuracy_comparisons;
  std::optional<Tuning> tuning;
};

/// The document that `--json` writes.
TRTDYNO_API std::string to_json(const Result& result);
TRTDYNO_API std::string to_json(const Report& report);
/// The text that the command prints.
TRTDYNO_API std::string to_text(const Result& result);
TRTDYNO_API std::string to_text(const Report& report);

}  // namespace trtdyno
