#include "prepare/calibrator.hpp"

#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"
#include "graph/values.hpp"
#include "precision/calibration_file.hpp"
#include "precision/equalise.hpp"
#include "precision/histogram.hpp"
#include "precision/plan.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {
namespace {

using precision::Calibration;
using precision::NumberFormat;

constexpr std::size_t kUsualCalibrationSamples = 256;
constexpr std::size_t kFewSamples = 32;
constexpr double kUsualPercentile = 99.99;
// Real inputs can go this much further than a few of their kind, or than noise.
constexpr double kRealHeadroom = 4;
constexpr double kGeneratedHeadroom = 16;
constexpr const char* kRunningSamples = "running the samples";

std::string method_for(const CalibrationOptions& options, const NumberFormat& format) {
  if (!options.method.empty()) return options.method;
  return std::string(options.percentile ? "percentile" : format.calibration_method);
}

void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
  static const auto cores = static_cast<std::size_t>(usable_cores());
  in_parallel(count, cores, work);
}

class Observation final : public tasks::Recorder {
 public:
  void add_values(const TensorMap& values) override {
    for (const auto& [name, tensor] : values) {
      if (const auto found = statistics.values.find(name); found != statistics.values.end())
        found->second.add(tensor);
    }
  }

  precision::Statistics statistics;
};

class Histograms final : public tasks::Task {
 public:
  explicit Histograms(const Names& values) : values_(values), histograms_(values.size()) {
    for (const std::string& value : values) places_.emplace(value, places_.size());
  }

  void add_values(const TensorMap& values) override {
    std::vector<std::pair<precision::Histogram*, const Tensor*>> work;
    for (const auto& [name, tensor] : values) {
      if (places_.contains(name)) work.emplace_back(&histograms_[places_.at(name)], &tensor);
    }
    on_all_cores(work.size(),
                 [&](std::size_t at) { work[at].first->add(floats_in(*work[at].second)); });
  }

  void add(const data::Batch& batch, const TensorMap& /*outputs*/) override {
    samples_ += batch.samples.size();
  }

  std::size_t samples() const { return samples_; }

  precision::Ranges ranges(const CalibrationOptions& options, const NumberFormat& format) const {
    std::vector<double> all(values_.size());
    on_all_cores(all.size(), [&](std::size_t at) {
      all[at] = histograms_[at].range(method_for(options, format),
                                      options.percentile.value_or(kUsualPercentile), format.dtype);
    });
    precision::Ranges finite;
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (!histograms_[at].has_non_finite()) finite[values_[at]] = all[at];
    }
    if (finite.empty() && !all.empty())
      reject("every value holds NaN or infinity on the calibration data; check the data");
    return finite;
  }

 private:
  const Names& values_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<precision::Histogram> histograms_;
  std::size_t samples_ = 0;
};

}  // namespace

std::size_t calibration_samples(const CalibrationOptions& options) {
  return options.samples.value_or(kUsualCalibrationSamples);
}

Calibrator::Calibrator(Model model, Options options, Reporter reporter)
    : model_(std::move(model)), options_(std::move(options)), reporter_(std::move(reporter)) {}

void Calibrator::keep_ranges_in(fs::path folder, bool same_data) {
  ranges_folder_ = std::move(folder);
  folder_has_same_data_ = same_data;
}

const Samples& Calibrator::samples() {
  return samples_ ? *samples_ : samples_.emplace(model_, options_, reporter_);
}

const graph::Graph& Calibrator::graph(bool in_fp32) {
  const graph::OnnxModel& source = runtime::onnx_of(model_);
  const bool widens = in_fp32 && source.has_half();
  if (!graphs_.contains(widens)) {
    graph::Graph graph = rewrite::inline_functions(rewrite::with_runnable_opset(*source.graph));
    if (widens) graph = rewrite::widen_to_fp32(std::move(graph));
    graph = rewrite::gather_constants(std::move(graph));
    graph.infer_types();
    graphs_.emplace(widens, std::move(graph));
  }
  return graphs_.at(widens);
}

const SampleRun& Calibrator::sample_run() {
  if (sample_run_) return *sample_run_;
  const Names values = graph::float_values(graph());
  std::string obstacle = samples().obstacle();
  SampleRun run;
  try {
    if (obstacle.empty()) {
      Observation seen;
      for (const std::string& value : values) seen.statistics.values[value];
      const tasks::Runner runner = cpu_runner(graph(), values, reporter_);
      std::vector<data::Batch> batches = data::read_all(samples().batches(kSamplesToLookAt));
      tasks::run_batches(data::source_of(batches, reporter_), {{runner, &seen}}, kRunningSamples,
                         reporter_);
      run = {std::move(batches), std::move(seen.outputs), std::move(seen.statistics)};
    }
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    runtime::data_of(model_).require_weights_unchanged();
    obstacle = split(error.what(), "\n").front();
  }
  if (!obstacle.empty())
    reporter_.warn("no-sample-run",
                   "there is no sample run, so overflow is judged from the weights alone and the "
                   "outputs are not checked: {cause}",
                   fmt::arg("cause", obstacle));
  run.statistics.headroom = samples().are_real() ? kRealHeadroom : kGeneratedHeadroom;
  return sample_run_.emplace(std::move(run));
}

std::string Calibrator::data_hash(const NumberFormat& format) {
  const CalibrationOptions& options = options_.recipe.calibration;
  if (options.data.empty()) return "";
  const std::string settings =
      fmt::format("{} {} {}", method_for(options, format),
                  options.percentile.value_or(kUsualPercentile), to_string(format.dtype));
  return content_hash({as_bytes(settings + samples().hash(calibration_samples(options)))});
}

/// Nothing if there are no ranges yet, or if they are to be measured again.
std::optional<Calibration> Calibrator::read_stored(const fs::path& file,
                                                   const CalibrationRequest& request,
                                                   const std::string& data_hash) {
  if (!path_exists(file)) return std::nullopt;
  Calibration saved = precision::read_calibration(file);
  const std::string model_hash = runtime::data_of(model_).identity().hash;
  const std::string path = file.string();
  const bool given_by_user = ranges_folder_.empty();
  if (folder_has_same_data_ && saved.data_hash.empty() && saved.model_hash == model_hash)
    return saved;
  if (!data_hash.empty() && saved.data_hash.empty() && given_by_user) {
    reporter_.warn("calibration-of-unknown-origin",
                   "{0} does not say what it was made from, and is used instead of --calib; "
                   "delete it to calibrate again",
                   quote(path), fmt::arg("path", path));
  } else if (!data_hash.empty() &&
             (saved.data_hash != data_hash || saved.model_hash != model_hash)) {
    reporter_.note("stale-calibration",
                   "{0} is from another model, data or method: calibrating again", quote(path),
                   fmt::arg("path", path));
    return std::nullopt;
  }
  const Names needed = precision::values_to_calibrate(graph());
  const auto known = std::ranges::count_if(
      needed, [&](const std::string& value) { return saved.ranges.contains(value); });
  if (4 * known < 3 * std::ssize(needed) ||
      (!saved.model_hash.empty() && saved.model_hash != model_hash))
    reject("--calib-cache: {} is from another model; give --calib and a new name", quote(path));
  if (!saved.divisors.empty() && !request.equalises)
    reject(
        "--calib-cache: {} is for rescaled channels, which neither the builder's INT8, FP8 nor "
        "marked tensors allow; give --calib and a new name",
        quote(path));
  reporter_.note("stored-ranges", "the ranges come from {0}", quote(path), fmt::arg("path", path));
  return saved;
}

Calibration Calibrator::measure(const CalibrationRequest& request) {
  const CalibrationOptions& options = options_.recipe.calibration;
  Calibration found{.method = method_for(options, *request.format),
                    .model_hash = runtime::data_of(model_).identity().hash};
  if (request.equalises)
    found.divisors = precision::choose_divisors(graph(), sample_run().statistics);
  const Names values = request.every_value || !options.cache.empty()
                           ? graph::float_values(graph())
                           : precision::values_to_calibrate(graph());
  Histograms histograms(values);
  tasks::run_batches(
      samples().batches(calibration_samples(options)),
      {{cpu_runner(precision::equalise(graph(), found.divisors), values, reporter_), &histograms}},
      kRunningSamples, reporter_);
  found.samples = histograms.samples();
  if (found.samples < kFewSamples || found.samples < options.samples)
    reporter_.warn("few-calibration-samples",
                   "the calibration saw only {0}, so real inputs may pass its ranges",
                   plural(histograms.samples(), "sample"),
                   fmt::arg("samples", histograms.samples()));
  found.ranges = histograms.ranges(options, *request.format);
  return found;
}

const Calibration& Calibrator::calibration(const CalibrationRequest& request) {
  if (calibrations_.contains(request)) return calibrations_.at(request);
  const fs::path file = ranges_folder_.empty()
                            ? options_.recipe.calibration.cache
                            : ranges_folder_ / fmt::format("{}-ranges.json", request.format->name);
  const std::string hash = file.empty() ? "" : data_hash(*request.format);
  std::optional<Calibration> found = read_stored(file, request, hash);
  if (!found) {
    found = measure(request);
    found->data_hash = hash;
    if (!file.empty()) precision::write_calibration(file, *found);
  }
  return calibrations_[request] = std::move(*found);
}

}  // namespace trtdyno::prepare
