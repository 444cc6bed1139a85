#include "tune/variant_maker.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "tune/region_costs.hpp"
#include "tune/sensitivity.hpp"

namespace trtdyno::tuning {
namespace {

constexpr int kThoroughLevel = 5;

}  // namespace

VariantMaker::VariantMaker(const Model& model, Options options, const worker::Payload& backend,
                           rewrite::Aim aim, const data::Places& calibration_places,
                           Reporter reporter)
    : options_(std::move(options)),
      can_(backend.capabilities),
      reporter_(std::move(reporter)),
      calibrator_(std::make_shared<prepare::Calibrator>(model, options_, reporter_, std::move(aim),
                                                        calibration_places)),
      blocks_(precision::find_blocks(calibrator_->graph())) {
  calibrator_->samples();
  if (blocks_.empty())
    reject(
        "the model has no convolution or product with weights to tune; use `trtdyno bench "
        "--precision best`");
  space_.wide_styles = {can_.gpu ? Style::fp16 : Style::fp32};
  // TensorRT 8 may run in FP16 what the graph has in FP32.
  if (can_.gpu && (can_.has_strong_typing || !can_.builds_plans))
    space_.wide_styles.push_back(Style::fp32);
  if (options_.recipe.calibration.data.empty()) {
    reporter_.note("no-calibration-data", "INT8 and FP8 are tried only with --calib");
  } else {
    for (const precision::NumberFormat& format : precision::number_formats()) {
      if (format.is_quantised() && prepare::offers(can_, format) && builds(format))
        space_.narrow_types.emplace_back(format.name);
    }
  }
  space_.has_thorough =
      backend.has_optimization_level && !options_.recipe.builder.optimization_level;
  if (space_.plain_names().size() == 1) reject("on a CPU only INT8 can beat FP32; give --calib");
}

bool VariantMaker::builds(const precision::NumberFormat& format) const {
  const std::optional<rewrite::Target>& target = calibrator_->aim().target;
  if (!target) return true;
  const std::string title = target->title();
  if (format.dtype != DType::int8 || target->has(rewrite::Feature::int8_convolutions) ||
      !runtime::onnx_of(model()).uses("Conv"))
    return true;
  reporter_.warn("precision-passed-over", "passing over {precision}: {cause}",
                 fmt::arg("precision", "int8"),
                 fmt::arg("cause", title + " builds no INT8 convolution"));
  return false;
}

std::string VariantMaker::calibration_hash() const {
  return calibrator_->samples().hash(prepare::calibration_samples(options_.recipe.calibration));
}

VariantMaker::Plain VariantMaker::plan_plain(const std::string& precision) const {
  Options options = options_;
  options.recipe.precision = precision;
  if (precision != "fp32") options.recipe.precision_method = "graph";
  if (!holds(space_.narrow_types, precision)) options.recipe.calibration = {};
  const prepare::Lowering lowering(calibrator_, options, can_, reporter_, prepare::Use::time);
  return {lowering, lowering.plan()};
}

bool VariantMaker::add_styles(const std::string& narrow) {
  const prepare::PlannedGraph& planned = plains_.at(narrow).planned;
  const std::set<std::string> sites = precision::quantised_nodes(*planned.graph, planned.plan);
  const auto is_site = [&](const std::string& output) { return sites.contains(output); };
  for (std::size_t at = 0; at < blocks_.size(); ++at) {
    const auto layers =
        std::ranges::count_if(blocks_[at].layers, is_site, &precision::WeightedLayer::output);
    if (at + 1 < blocks_.size() && layers < std::ssize(blocks_[at].layers) &&
        !holds(space_.partial_types, narrow))
      space_.partial_types.push_back(narrow);
    if (layers == 0) continue;
    std::vector<Style>& styles = space_.regions[at].narrow_styles[narrow] = {Style::narrow};
    if (std::ranges::count_if(blocks_[at].first_outputs, is_site) > layers)
      styles.push_back(Style::layers_only);
    if (layers > 1 && is_site(blocks_[at].layers.back().output))
      styles.push_back(Style::all_but_last);
  }
  return !sites.empty();
}

void VariantMaker::plan(const fs::path& folder, bool resuming) {
  calibrator_->keep_ranges_in(folder, resuming);
  for (const precision::Block& block : blocks_) space_.regions.push_back({.group = block.group});
  for (const std::string& name : space_.plain_names()) plains_.emplace(name, plan_plain(name));
  std::erase_if(space_.narrow_types,
                [&](const std::string& narrow) { return !add_styles(narrow); });
  if (space_.narrow_types.empty()) return;
  const std::vector<double> shares =
      result_shares(blocks_, plains_.at(space_.narrow_types.front()).planned.plan.multiply_adds);
  for (std::size_t at = 0; at < shares.size(); ++at) space_.regions[at].result_share = shares[at];
}

tasks::Runner VariantMaker::run_on_cpu(const Variant& variant) const {
  const std::string wide = holds(variant.styles, Style::fp16) ? "fp16" : "fp32";
  prepare::PlannedGraph planned =
      plains_.at(variant.narrow.empty() ? wide : variant.narrow).planned;
  if (!planned.graph) return prepare::cpu_runner(calibrator_->graph(), {}, reporter_);
  edit(planned.plan, variant);
  return prepare::cpu_runner(
      rewrite::emulate_half(precision::apply_plan(*planned.graph, planned.plan).graph), {},
      reporter_);
}

void VariantMaker::measure_sensitivities(const TuningData& data, Seconds most) {
  if (space_.narrow_types.empty()) return;
  const std::string& narrow = space_.narrow_types.front();
  const auto& noise = plains_.at(narrow).planned.plan.noise;
  for (std::size_t at = 0; at < blocks_.size() && !noise.empty(); ++at) {
    double& sum = space_.regions[at].sensitivity = 1e-6;
    for (const precision::WeightedLayer& layer : blocks_[at].layers)
      sum += noise.contains(layer.output) ? std::pow(noise.at(layer.output), 2) : 0;
  }
  cpu_time_ = measure_each_region(space_, narrow, std::bind_front(&VariantMaker::run_on_cpu, this),
                                  data.search(), most, reporter_);
}

void VariantMaker::edit(precision::Plan& plan, const Variant& variant) const {
  constexpr const char* kReason = "the search left it out";
  for (std::size_t at = 0; at < blocks_.size(); ++at) {
    const precision::Block& block = blocks_[at];
    const Style style = variant.styles[at];
    for (const std::string& output : block.first_outputs) {
      // Raising the opset may have dropped a constant.
      if (!plan.nodes.contains(output)) continue;
      precision::NodePlan& node = plan.nodes.at(output);
      const bool is_layer =
          std::ranges::count(block.layers, output, &precision::WeightedLayer::output) > 0;
      const bool quantised = is_narrow(style) && (style != Style::layers_only || is_layer) &&
                             (style != Style::all_but_last || output != block.layers.back().output);
      if (style == Style::fp32 && std::exchange(node.half, false)) node.why_fp32 = kReason;
      if (!quantised && std::exchange(node.quantised, false) && is_layer)
        node.why_unquantised = kReason;
    }
  }
}

ConvertedVariant VariantMaker::make(const Variant& variant) const {
  const std::string wide = holds(variant.styles, Style::fp16) ? "fp16" : "fp32";
  const std::string precision = variant.narrow.empty() ? wide : variant.narrow;
  const Plain& plain = plains_.at(precision);
  prepare::PlannedGraph planned = plain.planned;
  if (variant != space_.plain(precision)) edit(planned.plan, variant);
  const prepare::Lowered lowered = plain.lowering.apply(planned);
  ConvertedVariant made{lowered.model, plain.lowering.rest(), lowered.precision, lowered.rewrites};
  if (options_.recipe.rewrite == "none") made.recipe.rewrite = "none";
  if (variant.thorough) made.recipe.builder.optimization_level = kThoroughLevel;
  return made;
}

}  // namespace trtdyno::tuning
