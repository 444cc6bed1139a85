#include "tune/workshop.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "prepare/best.hpp"
#include "prepare/calibration.hpp"

namespace trtdyno::tuning {
namespace {

constexpr int kThoroughLevel = 5;

DType dtype_of(const std::string& narrow) {
  return narrow == "fp8" ? DType::float8_e4m3 : DType::int8;
}

/// Rounding noise grows with the square of a value's range over its usual size.
double sensitivity_of(const graph::Block& block, const graph::Observations& observed) {
  double sum = 0;
  for (const graph::WeightedLayer& layer : block.layers) {
    const auto seen = observed.find(layer.input);
    const bool known = seen != observed.end() && std::isnormal(seen->second.mean_square);
    sum += known ? std::pow(seen->second.peak, 2) / seen->second.mean_square : 1;
  }
  return sum;
}

}  // namespace

Workshop::Workshop(const Model& model, Options options, const worker::Payload& backend,
                   Reporter reporter)
    : source_(model),
      model_(prepare::starting_point(model, {})),
      options_(std::move(options)),
      can_(backend.capabilities),
      reporter_(std::move(reporter)),
      samples_(model, options_, reporter_),
      blocks_(graph::find_blocks(prepare::onnx_of(model_))) {
  if (blocks_.empty())
    reject(
        "the model has no convolution or product with weights to tune; use `trtdyno bench "
        "--precision best`");
  space_.wide_styles = {can_.gpu ? Style::fp16 : Style::fp32};
  // TensorRT 8 may run in FP16 what the graph has in FP32.
  if (can_.gpu && (can_.has_strong_typing || !can_.builds_plans))
    space_.wide_styles.push_back(Style::fp32);
  if (options_.recipe.calibration.data.empty()) {
    reporter_.note("INT8 and FP8 are tried only with --calib");
  } else {
    space_.narrow_types = prepare::narrow_types_for(can_);
  }
  space_.has_thorough =
      backend.has_optimization_level && !options_.recipe.builder.optimization_level;
  if (space_.plain_names().size() == 1) reject("on a CPU only INT8 can beat FP32; give --calib");
}

std::string Workshop::calibration_hash() const {
  return samples_.hash(prepare::calibration_samples(options_.recipe.calibration));
}

prepare::PrecisionPlan Workshop::plan_for(const std::string& precision) const {
  Options options = options_;
  options.recipe.precision = precision;
  if (precision != "fp32") options.recipe.precision_method = "graph";
  if (!holds(space_.narrow_types, precision)) options.recipe.calibration = {};
  return prepare::plan_precision(options, &prepare::onnx_of(model_), can_);
}

graph::Target Workshop::target_for(const std::string& precision) const {
  graph::Target target = plan_for(precision).target;
  target.observed = seen_.observed;
  target.headroom = seen_.headroom;
  if (calibrations_.contains(precision)) {
    target.ranges = calibrations_.at(precision).ranges;
    target.divisors = calibrations_.at(precision).divisors;
  }
  return target;
}

void Workshop::calibrate(const fs::path& folder) {
  const Names& names = space_.narrow_types;
  const auto file_of = [&](const std::string& name) { return folder / (name + "-ranges.json"); };
  if (!std::ranges::all_of(names, path_exists, file_of)) {
    std::vector<DType> types(names.size());
    std::ranges::transform(names, types.begin(), dtype_of);
    const prepare::CalibrationRequest request{
        model_,
        runtime::data_of(source_).identity().hash,
        options_.recipe.calibration,
        types.front(),
        false,
        graph::choose_divisors(prepare::onnx_of(model_), seen_.observed)};
    const auto found = prepare::measure_ranges(request, types, samples_, reporter_);
    for (std::size_t at = 0; at < names.size(); ++at)
      accuracy::write_calibration(file_of(names[at]), found[at]);
  }
  for (const std::string& name : names)
    calibrations_[name] = accuracy::read_calibration(file_of(name));
}

void Workshop::add_styles(const std::string& narrow) {
  const auto& sites = sites_[narrow] =
      graph::quantised_nodes(prepare::onnx_of(model_), target_for(narrow));
  const auto is_site = [&](const std::string& output) { return sites.contains(output); };
  for (std::size_t at = 0; at < blocks_.size(); ++at) {
    const auto layers =
        std::ranges::count_if(blocks_[at].layers, is_site, &graph::WeightedLayer::output);
    if (layers == 0) continue;
    std::vector<Style>& styles = space_.regions[at].narrow_styles[narrow] = {Style::narrow};
    if (std::ranges::count_if(blocks_[at].first_outputs, is_site) > layers)
      styles.push_back(Style::layers_only);
    if (layers > 1 && is_site(blocks_[at].layers.back().output))
      styles.push_back(Style::all_but_last);
  }
}

void Workshop::survey(const fs::path& folder) {
  seen_.half = DType::float16;
  prepare::look_at(model_, samples_, seen_, reporter_);
  for (const graph::Block& block : blocks_)
    space_.regions.push_back(
        {.group = block.group, .sensitivity = sensitivity_of(block, seen_.observed)});
  calibrate(folder);
  for (const std::string& narrow : space_.narrow_types) add_styles(narrow);
  std::erase_if(space_.narrow_types,
                [&](const std::string& narrow) { return sites_.at(narrow).empty(); });
}

void Workshop::leave_out(const Variant& variant, graph::Target& target) const {
  for (std::size_t at = 0; at < blocks_.size(); ++at) {
    const graph::Block& block = blocks_[at];
    const Style style = variant.styles[at];
    for (const std::string& output : block.first_outputs) {
      const bool is_layer =
          std::ranges::count(block.layers, output, &graph::WeightedLayer::output) > 0;
      if (style == Style::fp32 && target.half) target.in_fp32.insert(output);
      if (!is_narrow(style) || (style == Style::layers_only && !is_layer) ||
          (style == Style::all_but_last && output == block.layers.back().output))
        target.unquantised.insert(output);
    }
  }
}

Draft Workshop::make(const Variant& variant) const {
  const std::string wide = holds(variant.styles, Style::fp16) ? "fp16" : "fp32";
  const std::string precision = variant.narrow.empty() ? wide : variant.narrow;
  const prepare::PrecisionPlan plan = plan_for(precision);
  Draft draft{source_, plan.rest, {precision, plan.method}};
  if (variant.thorough) draft.recipe.builder.optimization_level = kThoroughLevel;
  if (precision == "fp32") return draft;
  graph::Target target = target_for(precision);
  if (variant != space_.plain(precision)) leave_out(variant, target);
  graph::Converted converted = graph::convert(prepare::onnx_of(model_), target);
  if (calibrations_.contains(precision)) {
    converted.report.calibration_method = calibrations_.at(precision).method;
    converted.report.calibration_samples = calibrations_.at(precision).samples;
  }
  draft.model = runtime::model_of(converted.model);
  draft.precision.conversion = std::move(converted.report);
  return draft;
}

std::vector<double> Workshop::shares_in(const std::vector<LayerTime>& layers) const {
  std::unordered_map<std::string, std::size_t> regions;
  for (std::size_t at = 0; at < blocks_.size(); ++at) {
    for (const std::string& label : blocks_[at].labels) regions[label] = at;
  }
  std::vector<double> shares(blocks_.size());
  std::vector<std::size_t> owners{0};
  double placed = 0;
  for (const LayerTime& layer : layers) {
    std::vector<std::size_t> named;
    for (const std::string& node : layer.onnx_nodes) {
      if (regions.contains(node)) named.push_back(regions.at(node));
    }
    // A layer that names no node, such as a reformat, goes with the one before it.
    placed += named.empty() ? 0 : layer.share;
    owners = named.empty() ? std::vector{owners.back()} : named;
    for (const std::size_t owner : owners)
      shares[owner] += layer.share / static_cast<double>(owners.size());
  }
  return placed > 0.5 ? shares : std::vector<double>();
}

}  // namespace trtdyno::tuning
