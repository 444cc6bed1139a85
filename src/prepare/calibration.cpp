#include "prepare/calibration.hpp"

#include "accuracy/histogram.hpp"
#include "core/atomic_file.hpp"
#include "core/cast.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/names.hpp"
#include "core/parallel.hpp"
#include "core/system.hpp"
#include "graph/probing.hpp"

namespace trtdyno::prepare {
namespace {

constexpr std::size_t kUsualSamples = 256;
constexpr std::size_t kFewSamples = 32;
constexpr double kUsualPercentile = 99.99;

std::string method_for(const CalibrationRequest& request, DType narrow) {
  if (!request.options.method.empty()) return request.options.method;
  if (request.options.percentile) return "percentile";
  return narrow == DType::int8 ? "least-error" : "minmax";
}

void on_all_cores(std::size_t count, const std::function<void(std::size_t)>& work) {
  static const auto cores = static_cast<std::size_t>(usable_cores());
  in_parallel(count, cores, work);
}

void add_ranges(accuracy::Calibration& found, const CalibrationRequest& request, DType narrow,
                const Names& values, const std::vector<accuracy::Histogram>& histograms) {
  found.method = method_for(request, narrow);
  std::vector<double> ranges(values.size());
  on_all_cores(values.size(), [&](std::size_t index) {
    ranges[index] = histograms[index].range(
        found.method, request.options.percentile.value_or(kUsualPercentile), narrow);
  });
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!histograms[index].has_non_finite()) found.ranges[values[index]] = ranges[index];
  }
  if (found.ranges.empty() && !values.empty())
    reject("every value holds NaN or infinity on the calibration data; check the data");
}

accuracy::Calibration checked(accuracy::Calibration saved, const CalibrationRequest& request,
                              const graph::OnnxModel& onnx, const Reporter& reporter) {
  const std::string label = quote(request.options.cache.string());
  const Names needed = graph::values_to_calibrate(onnx);
  const auto known = std::ranges::count_if(
      needed, [&](const std::string& value) { return saved.ranges.contains(value); });
  if (4 * known < 3 * std::ssize(needed) ||
      (!saved.model_hash.empty() && saved.model_hash != request.model_hash))
    reject("--calib-cache: {} is from another model; give --calib and a new name", label);
  if (!saved.divisors.empty() && !request.divisors)
    reject(
        "--calib-cache: {} is for rescaled channels, which neither the builder's INT8, FP8 nor "
        "marked tensors allow; give --calib and a new name",
        label);
  reporter.note(fmt::format("the ranges come from {}", label));
  return saved;
}

}  // namespace

std::size_t calibration_samples(const CalibrationOptions& options) {
  return options.samples.value_or(kUsualSamples);
}

void check_calibration(const CalibrationOptions& options) {
  if (!options.method.empty())
    require_choice("--calib-method", options.method,
                   {"least-error", "percentile", "entropy", "minmax"});
  if (options.percentile && (!(*options.percentile > 50 && *options.percentile <= 100) ||
                             !holds(Names{"", "percentile"}, options.method)))
    reject("--calib-percentile: expected above 50 and up to 100, with no other --calib-method");
  if (options.samples == 0U) reject("--calib-samples: expected at least 1");
  if (options.data.empty() && (options.samples || options.percentile || !options.method.empty()))
    reject(
        "--calib-samples, --calib-method and --calib-percentile apply with --calib; add that, or "
        "leave them out");
  if (options.cache.empty() || path_exists(options.cache)) return;
  if (options.data.empty())
    reject("--calib-cache: {} does not exist; give --calib to make it",
           quote(options.cache.string()));
  require_writable(options.cache);
}

std::vector<accuracy::Calibration> measure_ranges(const CalibrationRequest& request,
                                                  const std::vector<DType>& types,
                                                  const Samples& samples,
                                                  const Reporter& reporter) {
  const graph::OnnxModel& onnx = *runtime::data_of(request.model).onnx_or_null();
  const Names values = request.every_value || !request.options.cache.empty()
                           ? float_values(onnx)
                           : graph::values_to_calibrate(onnx);
  std::vector<accuracy::Histogram> histograms(values.size());
  const auto add = [&](const TensorMap& inputs, const TensorMap& outputs) {
    on_all_cores(values.size(), [&](std::size_t index) {
      histograms[index].add(
          floats_in((inputs.contains(values[index]) ? inputs : outputs).at(values[index])));
    });
  };
  accuracy::Calibration found{.model_hash = request.model_hash};
  found.divisors = request.divisors.value_or(graph::Divisors());
  const Model model = found.divisors.empty()
                          ? request.model
                          : runtime::model_of(graph::equalise(onnx, found.divisors));
  found.samples =
      observe(model, values, samples, calibration_samples(request.options), reporter, add);
  if (found.samples < kFewSamples || found.samples < request.options.samples)
    reporter.warn(fmt::format("the calibration saw only {}, so real inputs may pass its ranges",
                              plural(found.samples.value_or(0), "sample")));
  std::vector<accuracy::Calibration> all;
  for (const DType narrow : types)
    add_ranges(all.emplace_back(found), request, narrow, values, histograms);
  return all;
}

accuracy::Calibration calibrate(const CalibrationRequest& request, const Samples& samples,
                                const Reporter& reporter) {
  const graph::OnnxModel& onnx = *runtime::data_of(request.model).onnx_or_null();
  const CalibrationOptions& options = request.options;
  std::string data_hash;
  if (!options.cache.empty() && !options.data.empty()) {
    const std::string settings =
        fmt::format("{} {} {}", method_for(request, request.narrow),
                    options.percentile.value_or(kUsualPercentile), to_string(request.narrow));
    data_hash = content_hash({as_bytes(settings + samples.hash(calibration_samples(options)))});
  }
  if (!options.cache.empty() && path_exists(options.cache)) {
    accuracy::Calibration saved = accuracy::read_calibration(options.cache);
    if (!options.data.empty() && saved.data_hash.empty())
      reporter.warn(
          fmt::format("{} does not say what it was made from, and is used instead of --calib; "
                      "delete it to calibrate again",
                      quote(options.cache.string())));
    const bool stale = !options.data.empty() && !saved.data_hash.empty() &&
                       (saved.data_hash != data_hash || saved.model_hash != request.model_hash);
    if (!stale) return checked(std::move(saved), request, onnx, reporter);
    reporter.note(fmt::format("{} is from another model, data or method: calibrating again",
                              quote(options.cache.string())));
  }
  accuracy::Calibration found =
      measure_ranges(request, {request.narrow}, samples, reporter).front();
  found.data_hash = data_hash;
  if (!options.cache.empty()) accuracy::write_calibration(options.cache, found);
  return found;
}

std::size_t observe(const Model& model, const Names& values, const Samples& samples,
                    std::size_t most, const Reporter& reporter,
                    const std::function<void(const TensorMap&, TensorMap)>& visit) {
  const graph::OnnxModel& onnx = *runtime::data_of(model).onnx_or_null();
  Names inner = values;
  std::erase_if(inner, [&](const std::string& value) {
    return find_named(onnx.signature.inputs, value) != nullptr;
  });
  const Engine engine = load_on_cpu(runtime::model_of(graph::expose(onnx, inner)), reporter);
  Inferencer inferencer(engine);
  std::size_t batches = 0;
  return samples.for_each(most, [&](const TensorMap& inputs) {
    reporter.throw_if_cancelled();
    reporter.progress({"running the samples", std::to_string(++batches)});
    const TensorMap typed = typed_for(engine, inputs);
    visit(typed, inferencer.run(typed));
  });
}

Names float_values(const graph::OnnxModel& model) {
  Names names;
  for (const Port& input : model.signature.inputs) {
    if (input.dtype == DType::float32) names.push_back(input.name);
  }
  for (const graph::Value& value : graph::list_values(model)) {
    if (value.dtype == DType::float32) names.push_back(value.name);
  }
  return names;
}

}  // namespace trtdyno::prepare
