#include "prepare/network_builder.hpp"

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/system.hpp"
#include "data/profiles.hpp"
#include "prepare/input_planning.hpp"
#include "prepare/outcome.hpp"

namespace trtdyno::prepare {
namespace {

/// It would be said again of another build, as a complaint about a timing cache would not.
bool is_about_model(const Diagnostic& said) {
  return said.code == "backend-warning" && !contains(lowercase(said.text), "cache");
}

/// The types and the shapes are the parser's, and the dimensions' names the model's.
runtime::Manifest with_tensors(runtime::Manifest manifest, const Signature& model,
                               const Signature& parsed, std::vector<Profile> profiles) {
  for (Port& input : manifest.inputs) {
    const Port& own = *find_named(parsed.inputs, input.name);
    input.dtype = own.dtype;
    input.shape = own.shape;
  }
  manifest.outputs = parsed.outputs;
  for (Port& output : manifest.outputs) {
    if (const Port* const known = find_named(model.outputs, output.name))
      output.dim_names = known->dim_names;
  }
  std::erase_if(profiles, [](const Profile& profile) { return profile.empty(); });
  manifest.profiles = std::move(profiles);
  return manifest;
}

void check_strippable(const Recipe& recipe, bool graph_changes) {
  if (recipe.builder.strip_weights && graph_changes)
    reject(
        "--strip-weights: the graph is rewritten for this build, so no file would have the "
        "engine's weights; "
        "save it with `trtdyno convert`, with the same --precision and a --target, and build that");
}

}  // namespace

NetworkBuilder::NetworkBuilder(std::shared_ptr<runtime::Backend> backend,
                               std::optional<Model> source, Options options, Reporter reporter,
                               const Lowering* lowering)
    : backend_(std::move(backend)),
      source_(std::move(source)),
      options_(std::move(options)),
      reporter_(std::move(reporter)) {
  const Recipe& recipe = options_.recipe;
  if (lowering != nullptr) {
    check_strippable(
        recipe, !holds(Names{"", "fp32"}, recipe.precision) && lowering->rest().precision.empty());
    lowered_ = lowering->run();
    check_strippable(recipe, !lowered_->rewrites.empty() || lowered_->precision.method == "graph");
    rest_ = lowering->rest();
    precision_ = lowered_->precision;
    if (source_)
      provenance_ =
          provenance_of(*source_, precision_, lowering->preprocessing(), lowered_->rewrites);
  } else {
    const PrecisionRoute route = route_precision(options_, nullptr, backend_->capabilities());
    rest_ = route.rest;
    precision_ = {recipe.precision, route.method};
  }
  network_ = backend_->create_network(onnx(), rest_);
  if (lowered_ && !lowered_->ranges.empty()) network_->set_ranges(lowered_->ranges);
  if (lowered_ && !lowered_->in_fp32.empty()) network_->keep_in_fp32(keys_of(lowered_->in_fp32));
  network_->edit(rest_.edits);
}

const graph::OnnxModel* NetworkBuilder::onnx() const {
  return lowered_ ? runtime::data_of(lowered_->model).onnx_or_null() : nullptr;
}

void NetworkBuilder::edit(const NetworkEdits& edits) {
  network_->edit(edits);
  for (const auto& [name, value] : runtime::options_of({.edits = edits})) {
    std::string& listed = later_edits_[name];
    listed += (listed.empty() ? "" : ",") + value;
  }
}

void NetworkBuilder::configure(const BuilderOptions& options) {
  Recipe recipe = rest_;
  recipe.builder = options;
  backend_->check(recipe, onnx());
  options_.recipe.builder = options;
}

Model NetworkBuilder::build() {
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
  return runtime::model_of_plan(
      plan, with_tensors(manifest_for(plan, signature), signature, parsed, profiles_));
}

runtime::Manifest NetworkBuilder::manifest_for(const Bytes& plan,
                                               const Signature& signature) const {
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
      .inputs = signature.inputs,
      .provenance = provenance_,
      .rewrites = lowered_ ? lowered_->rewrites : std::vector<Rewrite>()};
  std::ranges::copy_if(reporter_.diagnostics(), std::back_inserter(manifest.warnings),
                       is_about_model);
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
