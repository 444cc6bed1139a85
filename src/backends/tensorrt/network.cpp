#include "backends/tensorrt/network.hpp"

#include "backends/tensorrt/edits.hpp"
#include "backends/tensorrt/failures.hpp"
#include "backends/tensorrt/settings.hpp"
#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "rewrite/runnable.hpp"
#include "runtime/cache_file.hpp"

namespace trtdyno::tensorrt {
namespace {

TensorInfo info_of(const NetworkTensor& tensor) {
  return {tensor.name, dtype_of(tensor.dtype), tensor.shape};
}

Port port_of(const NetworkTensor& tensor) {
  return {.name = tensor.name,
          .dtype = dtype_of(tensor.dtype),
          .shape = tensor.shape,
          .use = {.sets_shapes = tensor.shape_tensor}};
}

/// TensorRT 8.5 says this of the Myelin part of its own caches, and uses all the rest.
constexpr std::array<std::string_view, 2> kMyelinRefusal{"myelinCache",
                                                         "timing cache will not be used"};

class TrtNetwork final : public runtime::Network {
 public:
  TrtNetwork(BackendState state, const graph::OnnxModel* model, const Recipe& recipe)
      : state_(std::move(state)),
        trt_(*state_.trt),
        typing_(choose_typing(trt_, recipe, model, state_.backend.dla_core.has_value())),
        first_options_(recipe.builder) {
    const auto entered = state_.enter();
    state_.reporter.progress({.stage = "parsing", .cancellable = false});
    builder_ = trt_.driver->create_builder(network_flags(trt_, typing_));
    if (!builder_)
      explain_run_failure(trt_.release, "to start its builder", trt_.log.take_errors());
    if (model == nullptr) return;
    model_ = rewrite::runnable(*model);
    const Names errors = builder_->parse(model_.bytes, model_.path, parser_flags(trt_, recipe));
    if (!errors.empty()) explain_parse_failure(trt_, *builder_, *model, errors);
    if (recipe.builder.version_compatible && recipe.builder.embed_parsed_plugins)
      load_parsed_plugins(recipe.builder);
  }

  TrtNetwork(const TrtNetwork&) = delete;
  TrtNetwork& operator=(const TrtNetwork&) = delete;
  ~TrtNetwork() override { at_end_.enter(state_.device); }

  void edit(const NetworkEdits& edits) override {
    const auto entered = state_.enter();
    check_edits(trt_, edits, typing_);
    if (edits.on_network) edits.on_network(*builder_->live_network());
    if (has_declared_edits(edits)) apply(plan_edits(trt_, edits, layers()));
    formats_are_callers_ |= edits.on_network != nullptr;
    constrained_ |= !edits.layer_precisions.empty() || !edits.tensor_types.empty();
  }

  Signature signature() const override {
    const NetworkPorts ports = builder_->ports();
    Signature signature;
    std::ranges::transform(ports.inputs, std::back_inserter(signature.inputs), port_of);
    std::ranges::transform(ports.outputs, std::back_inserter(signature.outputs), port_of);
    return signature;
  }

  graph::LayerGraph layers() const override {
    const NetworkPorts ports = builder_->ports();
    graph::LayerGraph network{.outputs = names_of(ports.outputs)};
    std::ranges::transform(ports.inputs, std::back_inserter(network.inputs), info_of);
    for (const NetworkLayer& layer : builder_->layers()) {
      network.layers.push_back({layer.name, layer.type, layer.inputs, {}});
      std::ranges::transform(layer.outputs, std::back_inserter(network.layers.back().outputs),
                             info_of);
    }
    return network;
  }

  void set_ranges(const std::map<std::string, double>& ranges) override {
    const auto entered = state_.enter();
    apply(range_edits(layers(), ranges));
  }

  void keep_in_fp32(const Names& values) override {
    const auto entered = state_.enter();
    const std::vector<Edit> edits = fp32_edits(trt_, layers(), values);
    apply(edits);
    constrained_ |= !edits.empty();
  }

  Bytes build(const BuilderOptions& options) override {
    const auto entered = state_.enter();
    if (typing_.dummy_ranges) set_ranges({});
    if (options.direct_io) apply(pin_formats());
    std::optional<runtime::CacheFile> cache;
    if (!state_.cache.timing_cache.empty())
      cache.emplace(state_.cache.timing_cache, "timing cache", state_.reporter, &trt_.log);

    const bool cached = configure(options, cache ? &*cache : nullptr);
    std::optional<Bytes> plan = run_builder();
    if (!plan && cached) {
      // A cache that TensorRT took at first can still abort the build.
      trt_.log.take_errors();
      configure(options, nullptr);
      plan = run_builder();
      if (plan && cache) cache->give_up("the build failed with it, and passed without");
    }
    if (!plan) explain_build_failure(trt_.release, trt_.log.take_errors());
    if (cache)
      cache->save([&](const Bytes& other) {
        if (!other.empty() && !is_whole(other)) return std::optional<Bytes>();
        std::optional<Bytes> merged = merged_with(other);
        trt_.log.forget_errors(kMyelinRefusal);
        return merged;
      });
    return *plan;
  }

  std::optional<Bytes> merge_timing_caches(const Bytes& one, const Bytes& other) override {
    const auto entered = state_.enter();
    // A cache is tied to the tactic sources that it was made with.
    configure(first_options_, nullptr);
    if (!is_whole(other) || !builder_->use_timing_cache(one)) return std::nullopt;
    return merged_with(other);
  }

 private:
  /// A later release may lack the stock plugins, so a version-compatible engine has its own.
  void load_parsed_plugins(const BuilderOptions& options) {
    const Names libraries = builder_->parsed_plugin_libraries();
    for (const std::string& library : libraries) {
      if (!builder_->load_plugin(library))
        fail(
            "{} cannot load {}, which a version-compatible engine of this model needs; install its "
            "lean libraries{}",
            trt_.release.title(), quote(library), trt_.log.take_errors());
    }
    if (!options.exclude_lean_runtime) {
      parsed_plugins_ = libraries;
    } else if (!libraries.empty()) {
      state_.reporter.warn(
          "plugins-left-out",
          "with no lean runtime in it, the engine loads only with --dynamic-plugin {libraries}",
          fmt::arg("libraries", join(libraries, " --dynamic-plugin ")));
    }
  }

  /// Direct I/O binds only the tensors whose formats were set.
  std::vector<Edit> pin_formats() const {
    std::vector<Edit> edits;
    const NetworkPorts ports = formats_are_callers_ ? NetworkPorts{} : builder_->ports();
    for (const auto* side : {&ports.inputs, &ports.outputs}) {
      for (const NetworkTensor& tensor : *side) {
        if (!holds(formatted_, tensor.name))
          edits.push_back({Edit::Action::tensor_formats, tensor.name, {"LINEAR"}});
      }
    }
    return edits;
  }

  void apply(const std::vector<Edit>& edits) {
    for (const Edit& edit : edits) {
      if (edit.action == Edit::Action::tensor_formats) formatted_.push_back(edit.target);
    }
    const auto refused = builder_->edit(edits);
    const std::string errors = trt_.log.take_errors();
    if (!refused && errors.empty()) return;
    reject("{} refused an edit{}{}", trt_.release.title(),
           refused ? " of " + quote(edits.at(*refused).target) : "", errors);
  }

  std::vector<ProfileEntry> entries_of(const Profile& profile) const {
    std::vector<ProfileEntry> entries;
    for (const NetworkTensor& input : builder_->ports().inputs) {
      const auto found = profile.find(input.name);
      if (found != profile.end() && (input.shape_tensor || holds(input.shape, -1))) {
        entries.push_back({input.name, input.shape_tensor, found->second});
      }
    }
    return entries;
  }

  /// Returns whether the timing cache's earlier entries are in use.
  bool configure(const BuilderOptions& options, runtime::CacheFile* cache) {
    BuilderSettings settings = builder_settings(trt_, options, typing_, state_.backend.dla_core);
    if (constrained_) settings.flags.emplace_back(typing_.constraint_flag, true);
    std::ranges::copy(parsed_plugins_, std::back_inserter(settings.embedded_plugins));
    if (!options.layer_devices.empty()) {
      for (const auto& [layer, device] : expand_keys(
               "--layer-device", "layer", options.layer_devices, names_of(builder_->layers())))
        settings.on_dla[layer] = device == "dla";
    }
    // An empty one too: an output whose shape depends on the data needs a profile.
    for (const Profile& profile : options.profiles)
      settings.profiles.push_back(entries_of(profile));
    trt_.log.take_errors();
    const std::string refused = builder_->configure(settings);
    // Most setters return nothing, and only log that they ignored a value.
    if (const std::string errors = trt_.log.take_errors(); !refused.empty() || !errors.empty()) {
      reject("{} refused {}{}", trt_.release.title(),
             refused.empty() ? "a builder option" : refused, errors);
    }
    const bool cached = cache != nullptr && cache->load([&](const Bytes& bytes) {
      const bool used = is_whole(bytes) && builder_->use_timing_cache(bytes);
      if (used) trt_.log.forget_errors(kMyelinRefusal);
      return used;
    });
    if (cache != nullptr && !cached) builder_->use_timing_cache({});
    trt_.log.take_errors();
    if (options.on_config) options.on_config(*builder_->live_config());
    return cached;
  }

  /// TensorRT may take a bad cache for an empty one, so it must give back as much as it was given,
  /// but for a Myelin part that it refuses.
  bool is_whole(const Bytes& cache) const {
    const std::size_t kept = builder_->timing_cache_size(cache);
    if (!trt_.log.has_errors())
      return kept >= cache.size() * 9 / 10 && kept <= cache.size() * 11 / 10;
    trt_.log.forget_errors(kMyelinRefusal);
    if (trt_.log.has_errors()) return kept == cache.size();
    return kept == cache.size() || kept > builder_->timing_cache_size({});
  }

  /// The timing cache in use with the entries of `other`, which may be empty.
  std::optional<Bytes> merged_with(const Bytes& other) const {
    if (other.empty()) return builder_->timing_cache();
    const auto [bytes, succeeded] = builder_->combine_timing_cache(other);
    // TensorRT 8.5 may report a failure and still merge entries.
    return succeeded || (bytes && bytes->size() > other.size()) ? bytes : std::nullopt;
  }

  std::optional<Bytes> run_builder() {
    const Reporter& reporter = state_.reporter;
    reporter.throw_if_cancelled();
    reporter.progress({.stage = "building", .cancellable = trt_.offer.progress});
    std::optional<Bytes> plan = builder_->build([&](const std::string& phase, int step, int steps) {
      reporter.progress({.stage = "building",
                         .detail = phase,
                         .fraction = static_cast<double>(step + 1) / std::max(steps, 1)});
      return !reporter.cancelled();
    });
    reporter.progress({.stage = "building", .fraction = 1});
    reporter.throw_if_cancelled();
    return plan;
  }

  cuda::ContextAtEnd at_end_;
  BackendState state_;
  Installation& trt_;
  Typing typing_;
  BuilderOptions first_options_;
  bool constrained_ = false;
  bool formats_are_callers_ = false;
  Names formatted_;
  Names parsed_plugins_;
  /// The parser may keep its weights mapped.
  graph::Serialised model_;
  std::unique_ptr<Builder> builder_;
};

}  // namespace

std::unique_ptr<runtime::Network> create_network(const BackendState& state,
                                                 const graph::OnnxModel* model,
                                                 const Recipe& recipe) {
  return std::make_unique<TrtNetwork>(state, model, recipe);
}

}  // namespace trtdyno::tensorrt
