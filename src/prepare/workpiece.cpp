#include "prepare/workpiece.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/system.hpp"
#include "data/profiles.hpp"

namespace trtdyno::prepare {
namespace {

void check_cache_path(const fs::path& path) {
  // One that exists and cannot be written can still be read.
  if (!path.empty() && (!path_exists(path) || is_folder(path))) require_writable(path);
}

}  // namespace

void check_recipe(const Options& options, const graph::OnnxModel* model) {
  const Recipe& recipe = options.recipe;
  if (options.images != ImageOptions{} && recipe.calibration.data.empty())
    reject("options for images apply with --data or --calib; add one, or leave them out");
  if (options.labels != LabelOptions{})
    reject("options for labels apply to `eval`; leave them out");
  check_precision(recipe, model);
  const std::size_t profiles = std::max<std::size_t>(recipe.builder.profiles.size(), 1);
  if (const int used = options.load.profile;
      model != nullptr && (used < 0 || std::cmp_greater_equal(used, profiles))) {
    reject("--use-profile {}: the build has {}, numbered from 0", used,
           plural(profiles, "profile"));
  }
  check_cache_path(options.cache.timing_cache);
  check_cache_path(options.cache.runtime_cache);
}

Signature reconcile(const Signature& model, const Signature& other) {
  Signature merged{.outputs = model.outputs.empty() ? other.outputs : model.outputs};
  for (const Port& input : other.inputs) {
    const Port* const known = find_named(model.inputs, input.name);
    merged.inputs.push_back(known != nullptr ? *known : input);
    merged.inputs.back().use.sets_shapes |= input.use.sets_shapes;
  }
  return merged;
}

data::InputPlan plan_inputs(const Signature& signature, const Options& options,
                            const Reporter& reporter) {
  return {signature, options.inputs, options.recipe.builder.profiles, options.load.profile,
          reporter};
}

Workpiece::Workpiece(std::shared_ptr<runtime::Backend> backend, std::optional<Model> source,
                     Options options, Reporter reporter, const Lowering* lowering)
    : backend_(std::move(backend)),
      source_(std::move(source)),
      options_(std::move(options)),
      reporter_(std::move(reporter)) {
  const Recipe& recipe = options_.recipe;
  if (lowering != nullptr) {
    lowered_ = lowering->run();
    rest_ = lowering->rest();
    precision_ = lowered_->precision;
  } else {
    const PrecisionPlan plan = plan_precision(options_, nullptr, backend_->capabilities());
    rest_ = plan.rest;
    precision_ = {recipe.precision, plan.method};
  }
  network_ = backend_->create_network(onnx(), rest_);
  if (lowered_ && !lowered_->ranges.empty()) network_->set_ranges(lowered_->ranges);
  network_->edit(rest_.edits);
}

const graph::OnnxModel* Workpiece::onnx() const {
  return lowered_ ? runtime::data_of(lowered_->model).onnx_or_null() : nullptr;
}

void Workpiece::edit(const NetworkEdits& edits) {
  network_->edit(edits);
  for (const auto& [name, value] : runtime::options_of({.edits = edits})) {
    std::string& listed = later_edits_[name];
    listed += (listed.empty() ? "" : ",") + value;
  }
}

void Workpiece::configure(const BuilderOptions& options) {
  Recipe recipe = rest_;
  recipe.builder = options;
  backend_->check(recipe, onnx());
  options_.recipe.builder = options;
}

Model Workpiece::build() {
  const Signature parsed = network_->signature();
  if (parsed.outputs.empty()) reject("the network has no outputs; mark one");
  const Signature signature =
      reconcile(onnx() != nullptr ? onnx()->signature : Signature{}, parsed);
  // The given inputs are in the source's types.
  Signature given = signature;
  if (source_) given = reconcile(runtime::data_of(*source_).onnx_or_null()->signature, signature);
  profiles_ = plan_inputs(given, options_, reporter_).profiles();
  for (const Port& input : parsed.inputs) {
    const auto has_range = [&](const Profile& profile) { return profile.contains(input.name); };
    if (input.use.sets_shapes && !std::ranges::all_of(profiles_, has_range))
      data::ask_for_values(*find_named(signature.inputs, input.name));
  }
  BuilderOptions builder = options_.recipe.builder;
  builder.profiles = profiles_;
  const Bytes plan = network_->build(builder);
  return runtime::model_of_plan(plan, manifest_for(plan, signature));
}

runtime::Manifest Workpiece::manifest_for(const Bytes& plan, const Signature& signature) const {
  Recipe recipe = options_.recipe;
  recipe.builder.profiles = profiles_;
  std::erase_if(recipe.builder.profiles, [](const Profile& profile) { return profile.empty(); });

  runtime::Manifest manifest{
      .plan_hash = content_hash({plan.view()}),
      .plan_bytes = plan.size(),
      .created = utc_timestamp(),
      .source = source_ ? runtime::data_of(*source_).identity() : ModelIdentity{},
      .backend = backend_->identity(),
      .precision = precision_,
      .options = runtime::options_of(recipe),
      .inputs = signature.inputs};
  for (const auto& [name, value] : later_edits_) {
    std::string& listed = manifest.options[name];
    listed += (listed.empty() ? "" : ",") + value;
  }
  if (const auto core = options_.backend.dla_core)
    manifest.options["dla-core"] = std::to_string(*core);
  for (const auto* libraries : {&options_.backend.plugins, &options_.backend.dynamic_plugins}) {
    manifest.plugins.insert(manifest.plugins.end(), libraries->begin(), libraries->end());
  }
  return manifest;
}

}  // namespace trtdyno::prepare
