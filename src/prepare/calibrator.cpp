#include "prepare/calibrator.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "graph/traversal.hpp"
#include "graph/values.hpp"
#include "precision/calibration_file.hpp"
#include "precision/equalise.hpp"
#include "precision/noise.hpp"
#include "precision/plan.hpp"
#include "precision/regions.hpp"
#include "prepare/observations.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::prepare {
namespace {

using precision::Calibration;
using precision::NumberFormat;

constexpr std::size_t kUsualCalibrationSamples = 256;
constexpr std::size_t kFewSamples = 32;
// Real inputs can go this much further than a few of their kind, or than noise.
constexpr double kRealHeadroom = 4;
constexpr double kGeneratedHeadroom = 16;
constexpr const char* kRunningSamples = "running the samples";

/// Those of the main graph.
Names values_to_count(const graph::Graph& observed, const Names& needed, bool every_value) {
  std::set<std::string> wanted(needed.begin(), needed.end());
  for (const std::string& value : needed) wanted.insert(rewrite::inner_peak_name(value));
  Names values = graph::float_values(observed);
  std::erase_if(values,
                [&](const std::string& value) { return !every_value && !wanted.contains(value); });
  return values;
}

}  // namespace

std::size_t calibration_samples(const CalibrationOptions& options) {
  return options.samples.value_or(kUsualCalibrationSamples);
}

bool computes_in_double(const graph::OnnxModel& model) {
  const auto weights_in = [&](DType dtype) {
    return model.weights.contains(dtype) ? model.weights.at(dtype).elements : 0;
  };
  return weights_in(DType::float64) > weights_in(DType::float32) ||
         (!model.types.contains(DType::float32) && model.types.contains(DType::float64));
}

Calibrator::Calibrator(Model model, Options options, Reporter reporter, rewrite::Aim aim,
                       data::Places allowed)
    : model_(std::move(model)),
      options_(std::move(options)),
      reporter_(std::move(reporter)),
      aim_(std::move(aim)),
      allowed_(std::move(allowed)) {}

void Calibrator::keep_ranges_in(fs::path folder, bool same_data) {
  ranges_folder_ = std::move(folder);
  folder_has_same_data_ = same_data;
}

const Samples& Calibrator::samples() {
  return samples_
             ? *samples_
             : samples_.emplace(model_, options_, reporter_, SampleChoice{.allowed = allowed_});
}

const graph::Graph& Calibrator::graph(bool in_fp32) { return graph_of(rewritten(), in_fp32); }

const graph::Graph& Calibrator::graph_of(const Model& model, bool in_fp32) {
  const graph::OnnxModel& source = runtime::onnx_of(model);
  const bool widens = in_fp32 && source.has_half();
  const std::pair key{source.graph.get(), widens};
  if (!graphs_.contains(key)) {
    graph::Graph graph =
        rewrite::inline_functions(rewrite::with_runnable_opset(rewrite::densify(*source.graph)));
    if (source.uses("GroupNormalization")) graph = rewrite::lower_old_group_norms(std::move(graph));
    if (computes_in_double(source)) graph = rewrite::narrow_to_fp32(std::move(graph));
    if (widens) graph = rewrite::widen_to_fp32(std::move(graph));
    graph = rewrite::gather_constants(std::move(graph));
    graph.infer_types();
    graphs_.emplace(key, std::move(graph));
  }
  return graphs_.at(key);
}

/// Whether graph_of() keeps the very nodes of the user's file, so that its outputs are the
/// reference.
bool Calibrator::runs_as_given() {
  const graph::OnnxModel& source = runtime::onnx_of(model_);
  return !graph::has_functions_or_sparse_weights(source.graph->proto()) &&
         !computes_in_double(source) && !source.uses("GroupNormalization") &&
         graph::opset_of(graph_of(model_, true).proto()) == graph::opset_of(source.graph->proto());
}

tasks::Runner Calibrator::open_source() {
  const graph::OnnxModel& source = runtime::onnx_of(model_);
  if (runs_as_given()) return cpu_runner(graph_of(model_, true), {}, reporter_);
  try {
    return whole_runner(
        source.has_half() ? runtime::model_of(rewrite::widen_to_fp32(*source.graph)) : model_,
        reporter_);
  } catch (const InputError&) {
    // ONNX Runtime has few FP64 kernels.
    if (!computes_in_double(source)) throw;
    return whole_runner(runtime::model_of(rewrite::narrow_to_fp32(*source.graph)), reporter_);
  }
}

/// Returns false, with the cause in `obstacle_`, where the model cannot be run on the CPU. Data
/// that the user gave for this and that do not run are an error.
bool Calibrator::attempt(const std::function<void()>& run) {
  if (obstacle_.empty()) obstacle_ = samples().obstacle();
  if (!obstacle_.empty()) return false;
  try {
    run();
  } catch (const Cancelled&) {
    throw;
  } catch (const Error& error) {
    runtime::data_of(model_).require_weights_unchanged();
    if (samples().are_real() && dynamic_cast<const CannotLoad*>(&error) == nullptr) throw;
    obstacle_ = split(error.what(), "\n").front();
  }
  return obstacle_.empty();
}

const precision::Statistics& Calibrator::statistics() {
  return statistics_ ? *statistics_ : observe(graph(), nullptr);
}

/// `observed` is graph(), perhaps with more values.
const precision::Statistics& Calibrator::observe(const graph::Graph& observed,
                                                 Histograms* histograms) {
  const bool is_reference = changes_.rewrites.empty() && runs_as_given();
  Observation seen(graph::float_values(graph()),
                   is_reference && !has_reference_ ? &reference_ : nullptr, histograms);
  if (!options_.recipe.calibration.data.empty())
    seen.statistics.channels = precision::channels_to_observe(graph());
  if (attempt([&] {
        tasks::run_batches(
            batches(), {{cpu_runner(observed, graph::float_values(observed), reporter_), &seen}},
            kRunningSamples, reporter_);
      })) {
    has_reference_ |= is_reference;
  } else {
    seen.statistics = {};
    reporter_.warn("no-sample-run",
                   "there is no sample run, so overflow is judged from the weights alone: {cause}",
                   fmt::arg("cause", obstacle_));
  }
  seen.statistics.headroom = samples().are_real() ? kRealHeadroom : kGeneratedHeadroom;
  return statistics_.emplace(std::move(seen.statistics));
}

Reference* Calibrator::reference() {
  if (!has_reference_)
    has_reference_ = attempt([&] { reference_.run_ahead(batches(), reporter_); });
  return has_reference_ ? &reference_ : nullptr;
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
  if (folder_has_same_data_ && saved.data_hash.empty() && saved.model_hash == model_hash)
    return saved;
  if (!data_hash.empty() && (saved.data_hash != data_hash || saved.model_hash != model_hash)) {
    if (!saved.data_hash.empty())
      reporter_.note("stale-calibration",
                     "{0} is from another model, data or method: calibrating again", quote(path),
                     fmt::arg("path", path));
    return std::nullopt;
  }
  Names needed;
  for (const precision::Block& block : precision::find_blocks(graph())) {
    for (const precision::WeightedLayer& layer : block.layers) needed.push_back(layer.input);
  }
  const auto known = std::ranges::count_if(
      needed, [&](const std::string& value) { return saved.ranges.contains(value); });
  if (4 * known < 3 * std::ssize(needed) ||
      (!saved.model_hash.empty() && saved.model_hash != model_hash))
    reject("--calib-cache: {} is from another model; give --calib and a new name", quote(path));
  if (!(saved.divisors.empty() && saved.smoothing.empty()) && !request.equalises)
    reject(
        "--calib-cache: {} is for rescaled channels, which neither the builder's INT8, FP8 nor "
        "marked tensors allow; give --calib and a new name",
        quote(path));
  reporter_.note("stored-ranges", "the ranges come from {0}", quote(path), fmt::arg("path", path));
  return saved;
}

/// In the pass that gathers the statistics, unless that is over.
Histograms Calibrator::count_values(const CalibrationRequest& request, const Names& needed) {
  const graph::Graph observed = rewrite::with_inner_peaks(graph(), needed);
  const Names values = values_to_count(
      observed, needed, request.every_value || !options_.recipe.calibration.cache.empty());
  Histograms histograms(graph(), values, request.equalises);
  if (!statistics_) observe(observed, &histograms);
  if (histograms.samples() == 0)
    tasks::run_batches(batches(), {{cpu_runner(observed, values, reporter_), &histograms}},
                       kRunningSamples, reporter_);
  return histograms;
}

Calibration Calibrator::measure(const CalibrationRequest& request) {
  const CalibrationOptions& options = options_.recipe.calibration;
  const Names needed = precision::values_to_calibrate(graph());
  Histograms histograms = count_values(request, needed);
  Calibration found{.method = method_for(options, *request.format),
                    .model_hash = runtime::data_of(model_).identity().hash};
  if (request.equalises) found.divisors = precision::choose_divisors(graph(), statistics());
  const graph::Graph equalised = precision::equalise(graph(), found.divisors);
  const precision::Divisors rescaled = precision::rescaled_values(graph(), found.divisors);
  precision::ChannelTable channels =
      request.equalises ? statistics().channels : precision::channels_to_observe(graph());
  for (const auto& [value, factors] : rescaled) {
    if (const auto seen = channels.find({value, precision::ChannelsAt::second});
        seen != channels.end())
      seen->second = seen->second.divided_by(factors);
  }
  found.smoothing = precision::choose_smoothing(equalised, channels);
  histograms.rescale(rescaled, found.smoothing);
  found.samples = histograms.samples();
  if (found.samples < kFewSamples || found.samples < options.samples)
    reporter_.warn("few-calibration-samples",
                   "the calibration saw only {0}, so real inputs may pass its ranges",
                   plural(histograms.samples(), "sample"),
                   fmt::arg("samples", histograms.samples()));
  found.ranges = histograms.ranges(options, *request.format);
  for (const std::string& value : needed) {
    // A branch that no sample took has no range.
    if (const auto inner = found.ranges.extract(rewrite::inner_peak_name(value));
        inner && inner.mapped() > 0)
      found.ranges[value] = inner.mapped();
  }
  precision::estimate_noise(equalised, channels, found);
  return found;
}

/// TensorRT's format does not say what it was made from, so one that is replaced is kept.
void Calibrator::store(const fs::path& file, const Calibration& calibration) {
  const bool is_foreign = ranges_folder_.empty() && path_exists(file) &&
                          precision::read_calibration(file).data_hash.empty();
  const Bytes old = is_foreign ? read_file(file) : Bytes();
  if (is_foreign && old.text() != precision::encode_calibration(file, calibration)) {
    const std::string kept = file.string() + ".old";
    write_atomically(kept, {old.view()});
    reporter_.note("calibration-replaced",
                   "{0} had other ranges than --calib gives; those are now in {1}",
                   quote(file.string()), quote(kept), fmt::arg("path", file.string()));
  }
  write_atomically(file, precision::encode_calibration(file, calibration));
}

const Calibration& Calibrator::calibration(const CalibrationRequest& request) {
  if (calibrations_.contains(request)) return calibrations_.at(request);
  const fs::path file = ranges_folder_.empty()
                            ? options_.recipe.calibration.cache
                            : ranges_folder_ / fmt::format("{}-ranges.json", request.format->name);
  const std::string hash = file.empty() ? "" : data_hash(*request.format);
  std::optional<Calibration> found = read_stored(file, request, hash);
  if (!found) {
    if (options_.recipe.calibration.data.empty())
      reject("--calib-cache: {} does not exist; give --calib to make it", quote(file.string()));
    found = measure(request);
    found->data_hash = hash;
    if (!file.empty()) store(file, *found);
  }
  return calibrations_[request] = std::move(*found);
}

}  // namespace trtdyno::prepare
