#include "prepare/lowering.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/names.hpp"
#include "graph/values.hpp"
#include "precision/attention.hpp"
#include "precision/calibration_file.hpp"
#include "prepare/mending.hpp"
#include "prepare/outcome.hpp"
#include "prepare/runners.hpp"
#include "rewrite/passes.hpp"
#include "rewrite/shapes.hpp"
#include "tasks/verdict.hpp"

namespace trtdyno::prepare {
namespace {

/// Rescaling changes the values inside the model, which nobody else may then see or have ranges
/// for.
bool may_equalise(const Recipe& recipe, const precision::NumberFormat& format) {
  const NetworkEdits& edits = recipe.edits;
  const bool shows_values =
      !edits.mark_outputs.empty() || !edits.debug_tensors.empty() || edits.debug_unfused;
  const fs::path& cache = recipe.calibration.cache;
  return format.dtype == DType::int8 && !shows_values &&
         (cache.empty() || precision::is_own_format(cache));
}

/// What is to be quantised, or is in the other 16-bit type, goes back to FP32 first.
bool starts_from_fp32(const graph::OnnxModel& model, const precision::Request& request) {
  const auto is_other_half = [&](const precision::NumberFormat& format) {
    return format.is_half() && &format != request.half && model.types.contains(format.dtype);
  };
  return request.quantised != nullptr ||
         (!request.only_pinned && std::ranges::any_of(precision::number_formats(), is_other_half));
}

/// A pin holds for the nodes that stand for its own. One that then names nothing goes.
std::map<std::string, DType> carry_pins(std::map<std::string, DType> pins, Calibrator& calibrator) {
  const std::map<std::string, DType> given = pins;
  const auto& origins = calibrator.changes().origins;
  if (pins.empty() || origins.empty()) return pins;
  const graph::OnnxModel& model = runtime::onnx_of(calibrator.rewritten());
  Names known = model.node_names;
  for (const auto& [id, use] : model.operators) known.push_back(id.type);
  for (const auto& [pattern, dtype] : given) {
    const auto fits = [&, &wanted = pattern](const std::string& name) {
      return matches(wanted, name);
    };
    for (const std::string& node : model.node_names) {
      if (!origins.contains(node) ||
          !(fits(origins.at(node).node) || fits(origins.at(node).op_type)))
        continue;
      pins.try_emplace(node, dtype);
      if (std::ranges::none_of(known, fits)) pins.erase(pattern);
    }
  }
  return pins;
}

precision::Calibration invented_ranges(const graph::Graph& graph) {
  precision::Calibration calibration;
  for (const std::string& value : precision::values_to_calibrate(graph))
    calibration.ranges[value] = precision::kInventedRange;
  for (const graph::GraphIndex index(graph); const graph::Node* node : index.nodes()) {
    const auto* const weights =
        graph::is_op(node, {"MatMul"}) ? index.constant(node->input(1)) : nullptr;
    if (weights != nullptr && weights->dims_size() == 2)
      calibration.result_peaks[graph::key_of(*node)].assign(
          static_cast<std::size_t>(weights->dims(1)), precision::kInventedRange);
  }
  return calibration;
}

void warn_of_fp32_attention(const rewrite::Target& target, const graph::Graph& graph,
                            const precision::Plan& plan, const Reporter& reporter) {
  if (target.has(rewrite::Feature::half_attention_beside_int8) ||
      plan.quantised != precision::find_format(DType::int8))
    return;
  const graph::GraphIndex index(graph);
  const auto is_quantised = [&](const graph::Node* node) {
    return graph::is_op(node, {"MatMul", "Gemm", "Conv"}) &&
           plan.nodes.at(graph::key_of(*node)).quantised;
  };
  const auto is_widened = [&](const precision::Attention& attention) {
    return !plan.avoids_fp32_between || !is_quantised(attention.mix);
  };
  if (std::ranges::any_of(index.nodes(), is_quantised) &&
      std::ranges::any_of(precision::find_attention(index), is_widened))
    reporter.warn("int8-widens-attention",
                  "beside INT8 layers, {target} runs this attention unfused and in FP32, so a "
                  "transformer gains little and may be slower; compare with --precision fp16",
                  fmt::arg("target", target.title()));
}

std::set<std::string> int8_attention_in(const graph::Graph& graph, const Profile& shapes) {
  const graph::GraphIndex index(graph);
  if (precision::find_attention(index).empty()) return {};
  rewrite::Evaluator evaluator = cpu_evaluator();
  return precision::attention_for_int8(
      index, rewrite::shapes_at(graph, shapes, &ShapeRange::min, evaluator),
      rewrite::shapes_at(graph, shapes, &ShapeRange::max, evaluator));
}

}  // namespace

Lowering::Lowering(std::shared_ptr<Calibrator> calibrator, const Options& options,
                   const std::optional<runtime::Capabilities>& can, Reporter reporter, Use use)
    : calibrator_(std::move(calibrator)),
      recipe_(options.recipe),
      reporter_(std::move(reporter)),
      can_(can),
      use_(use),
      route_(route_precision(options, &runtime::onnx_of(calibrator_->model()), can)) {
  // A DLA has no FP32 to keep a layer in.
  if (use == Use::stand_in || (options.backend.dla_core && !recipe_.builder.gpu_fallback))
    route_.builder_half = nullptr;
  if (uses_samples() || !recipe_.calibration.data.empty()) calibrator_->samples();
  if (route_.method != "graph") return;
  const bool halves = route_.request.half != nullptr;
  if (precision::is_quantised(recipe_.precision) && route_.request.quantised == nullptr)
    reporter_.note("own-qdq", "the model has its own Q/DQ nodes, which are left as they are");
  if (!halves || !can || can->gpu || rounds_on_cpu()) return;
  if (route_.request.half->dtype == DType::bfloat16)
    reject(
        "--precision bf16: ONNX Runtime has no BF16 kernels for a CPU; use fp16, or a GPU backend");
  reporter_.warn("fp16-on-cpu",
                 "ONNX Runtime computes most of FP16 in FP32 on a CPU, so neither the speed nor "
                 "the accuracy is a GPU's");
}

Recipe Lowering::rest() const {
  Recipe rest = route_.rest;
  rest.edits.layer_precisions = carry_pins(rest.edits.layer_precisions, *calibrator_);
  return rest;
}

bool Lowering::rounds_on_cpu() const {
  return can_ && !can_->gpu && (use_ == Use::score || use_ == Use::judge);
}

bool Lowering::is_checked() const {
  return !route_.method.empty() && recipe_.check && !recipe_.timing_only && use_ != Use::stand_in;
}

std::optional<Preprocessing> Lowering::preprocessing() const {
  return uses_samples() ? calibrator_->samples().preprocessing() : std::nullopt;
}

std::string Lowering::fingerprint() const {
  if (route_.method.empty())
    return fmt::format("{} {}", use_ == Use::stand_in,
                       calibrator_->aim().target ? cpu_runtime_version() : "");
  const CalibrationOptions& calibration = recipe_.calibration;
  // With data, a cache is only a record of what they give.
  const bool cache_decides = calibration.data.empty() && path_exists(calibration.cache);
  return fmt::format("{} {} {} {} {}", use_ == Use::stand_in, use_ == Use::judge,
                     cpu_runtime_version(),
                     calibrator_->samples().hash(calibration_samples(calibration)),
                     cache_decides ? content_hash({read_file(calibration.cache).view()}) : "");
}

PlannedGraph Lowering::plan() const {
  if (route_.method != "graph") return {};
  PlannedGraph planned = plan_for(route_.request);
  if (const auto& target = calibrator_->aim().target)
    warn_of_fp32_attention(*target, *planned.graph, planned.plan, reporter_);
  return planned;
}

void Lowering::refuse_int8_convolutions(const graph::Graph& graph,
                                        const precision::Request& request) const {
  const std::optional<rewrite::Target>& target = calibrator_->aim().target;
  if (!target || !target->is_known() || target->has(rewrite::Feature::int8_convolutions) ||
      request.quantised != precision::find_format(DType::int8))
    return;
  const std::set<std::string> sites = precision::quantised_nodes(
      graph, precision::make_plan(graph, request, {}, invented_ranges(graph)));
  for (const graph::Value& value : graph::list_values(graph)) {
    if (value.op_type.starts_with("Conv") && sites.contains(value.name))
      reject(
          "{} builds no INT8 convolution, such as {}; use {} or later, another --precision, or "
          "--layer-precision Conv:fp16",
          target->title(), quote(value.node),
          target->first_with(rewrite::Feature::int8_convolutions));
  }
}

PlannedGraph Lowering::plan_for(precision::Request request) const {
  const graph::Graph& start =
      calibrator_->graph(starts_from_fp32(runtime::onnx_of(calibrator_->rewritten()), request));
  request.pins = carry_pins(request.pins, *calibrator_);
  precision::check_pins(start, request);
  const auto graph = std::make_shared<const graph::Graph>(precision::raise_for(start, request));
  refuse_int8_convolutions(*graph, request);
  if (request.quantised == precision::find_format(DType::int8)) {
    const rewrite::Aim& aim = calibrator_->aim();
    request.int8_attention = int8_attention_in(*graph, aim.shapes);
    request.avoids_fp32_between = aim.target &&
                                  !aim.target->has(rewrite::Feature::half_attention_beside_int8) &&
                                  may_equalise(recipe_, *request.quantised);
  }
  precision::Calibration calibration;
  if (request.quantised != nullptr && route_.calibrates) {
    calibration = calibrator_->calibration(
        {.format = request.quantised, .equalises = may_equalise(recipe_, *request.quantised)});
  } else if (recipe_.timing_only) {
    calibration = invented_ranges(*graph);
  }
  // After the calibration, whose pass over the samples gathers these too.
  const precision::Statistics none;
  const precision::Statistics& statistics =
      request.half != nullptr || !recipe_.calibration.data.empty() ? calibrator_->statistics()
                                                                   : none;
  return {graph, precision::make_plan(*graph, request, statistics, calibration), calibration.method,
          calibration.samples};
}

graph::Graph Lowering::finish(graph::Graph graph, std::vector<Rewrite>& rewrites) const {
  const graph::OnnxModel& source = runtime::onnx_of(calibrator_->rewritten());
  if (computes_in_double(source) && !recipe_.convert_io)
    graph = rewrite::with_port_types(std::move(graph), *source.graph);
  graph = rewrite::finalise(std::move(graph), *source.graph);
  const rewrite::Aim& aim = calibrator_->aim();
  if (!aim.target) return graph;
  // A new type or opset may be one that the target misreads.
  rewrite::Evaluator evaluator = cpu_evaluator();
  rewrite::Rewritten again = rewrite::rewrite(
      graph, {.target = aim.target, .named = aim.named, .plugins = aim.plugins}, evaluator);
  rewrite::Changes all{std::move(rewrites)};
  all.add(again.changes);
  rewrites = std::move(all.rewrites);
  return std::move(again.graph);
}

Lowered Lowering::apply(const PlannedGraph& planned) const { return apply(planned, std::nullopt); }

Lowered Lowering::apply(const PlannedGraph& planned,
                        const std::optional<OutputCheck>& check) const {
  Lowered lowered{calibrator_->rewritten(),
                  {recipe_.precision, route_.method, recipe_.timing_only}};
  lowered.rewrites = runtime::data_of(lowered.model).rewrites;
  lowered.precision.check = check;
  if (!planned.graph) return lowered;
  auto [graph, report, rescaled] = precision::apply_plan(*planned.graph, planned.plan);
  report.calibration_method = planned.calibration_method;
  report.calibration_samples = planned.calibration_samples;
  lowered.precision.conversion = std::move(report);
  lowered.rescaled.assign(rescaled.begin(), rescaled.end());
  if (check) record_check(lowered.precision, *check);
  graph = finish(std::move(graph), lowered.rewrites);
  lowered.model = runtime::model_of(runtime::with_provenance(
      std::move(graph),
      provenance_of(calibrator_->model(), lowered.precision, preprocessing(), lowered.rewrites)));
  return lowered;
}

Model Lowering::for_backend(const Model& model) const {
  const graph::OnnxModel& onnx = runtime::onnx_of(model);
  const NetworkEdits& edits = recipe_.edits;
  const bool marks =
      can_ && !can_->builds_plans && !(edits.mark_outputs.empty() && edits.exclude_outputs.empty());
  const bool rounds = rounds_on_cpu() && onnx.has_half();
  if (!marks && !rounds) return model;
  graph::Graph graph = *onnx.graph;
  if (marks)
    graph = rewrite::choose_outputs(std::move(graph), edits.mark_outputs, edits.exclude_outputs);
  if (rounds) graph = rewrite::emulate_half(rewrite::inline_functions(std::move(graph)));
  return runtime::model_of(std::move(graph));
}

Lowered Lowering::run() const {
  Lowered lowered = convert();
  lowered.model = for_backend(lowered.model);
  return lowered;
}

Lowered Lowering::convert() const {
  if (precision::is_quantised(recipe_.precision) &&
      runtime::onnx_of(calibrator_->model()).quantised() &&
      !runtime::onnx_of(calibrator_->rewritten()).quantised())
    reject(
        "--precision {}: the model's own quantisation goes back to floating point; save that with "
        "`trtdyno convert --rewrite repair`, and quantise the result",
        recipe_.precision);
  calibrator_->rewritten();
  if (uses_samples()) reporter_.progress({"converting"});
  PlannedGraph planned = plan();
  // What a weakly typed builder may do is planned as if the graph were rewritten so.
  PlannedGraph for_builder;
  if (precision::Request request = route_.request;
      route_.builder_half != request.half && route_.builder_half != nullptr) {
    request.half = route_.builder_half;
    request.only_pinned = false;
    for_builder = plan_for(request);
  }
  PlannedGraph& whole = for_builder.graph ? for_builder : planned;
  std::optional<OutputCheck> check;
  if (is_checked() && whole.graph)
    check = check_and_mend(*whole.graph, whole.plan, *calibrator_, reporter_);
  if (for_builder.graph && planned.graph) precision::quantise_likewise(planned.plan, whole.plan);
  const bool builder_quantises = route_.method == "builder" && route_.calibrates;
  if (is_checked() && (!check || builder_quantises))
    check = tasks::unchecked("only the engine shows what its builder chose");
  if (use_ == Use::judge) check.reset();
  Lowered lowered = apply(planned, check);
  if (route_.builder_half != nullptr)
    lowered.in_fp32 = precision::values_in_fp32(*whole.graph, whole.plan);
  if (builder_quantises)
    lowered.ranges =
        calibrator_->calibration({precision::find_format(DType::int8), true, false}).ranges;
  if (use_ == Use::deliver)
    require_no_mismatch(result_of(calibrator_->model(), recipe_, lowered.precision), reporter_);
  return lowered;
}

}  // namespace trtdyno::prepare
