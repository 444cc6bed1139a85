#pragma once

#include <memory>
#include <string>

#include "core/gpu_identity.hpp"
#include "graph/layer_graph.hpp"
#include "runtime/engine.hpp"
#include "runtime/model_data.hpp"
#include "trtdyno/recipe.hpp"

namespace nvinfer1 {
class ICudaEngine;
}

namespace trtdyno::runtime {

/// A parsed model on its way to becoming a plan.
class Network {
 public:
  virtual ~Network() = default;

  virtual void edit(const NetworkEdits& edits) = 0;
  /// The inputs and outputs as the parser sees them, shape tensors marked.
  virtual Signature signature() const = 0;
  /// Gives the builder the tensors' INT8 ranges.
  virtual void set_ranges(const std::map<std::string, double>& ranges) = 0;
  /// Binds a weakly typed builder to compute these values of the model in FP32.
  virtual void keep_in_fp32(const Names& values) = 0;
  virtual graph::LayerGraph layers() const = 0;
  /// `options.profiles` are complete: they have a range for every input that needs one.
  virtual Bytes build(const BuilderOptions& options) = 0;
  /// Nothing if either is foreign.
  virtual std::optional<Bytes> merge_timing_caches(const Bytes& one, const Bytes& other) = 0;
};

/// A process that has opened further sessions runs all its CUDA graphs up to 7% slower, so a GPU is
/// timed on one load, and its interval is widened by this instead.
inline constexpr double kErrorBetweenProcessesOnGpu = 0.006;

struct Capabilities {
  bool gpu = false;
  /// It turns ONNX into a plan, which is what it loads. Otherwise it loads ONNX itself.
  bool builds_plans = false;
  bool profiles_layers = false;
  /// Of the GPU that it runs on, if any.
  GpuIdentity device;
  double compute_capability = 0;
  /// Its builder can choose precisions, as TensorRT 8 and 10 can.
  bool has_precision_flags = false;
  /// Its builder can keep to the model's types.
  bool has_strong_typing = false;
  /// Its builder times kernels, and can keep those timings in a cache.
  bool uses_timing_cache = false;
  /// Its builds leave the GPU alone, so that several can run beside a measurement.
  bool builds_without_gpu = false;
  /// Over how many loads a timing is spread. docs/figures.md has the measurements behind these.
  int loads_to_time = 1;
  /// How far the medians of separate processes lie apart beyond that, as a share.
  double error_between_processes = 0;
  /// The release whose parser it has, as `--target` names it. Empty for one that needs no repair.
  std::string target;
};

/// What else a backend knows when it loads a plan.
struct LoadHints {
  /// The plan was built at this user's request, so its host code is their own.
  bool trusted = false;
  Names onnx_nodes;
  /// It runs in turn with many others, so it should hold no memory or core between runs.
  bool one_of_many = false;
  /// What the plan was just built from, which has the weights that a stripped one lacks.
  std::optional<Model> source;
};

/// One runtime on one device, opened with the options of one operation.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual BackendIdentity identity() const = 0;
  virtual Capabilities capabilities() const = 0;
  /// Rejects, before any slow work, a recipe that it cannot honour. `model` is null for an empty
  /// network.
  virtual void check(const Recipe& recipe, const graph::OnnxModel* model) const;
  virtual std::shared_ptr<const Engine> load(const ModelData& model, const LoadHints& hints) = 0;

  // The rest is for backends that build plans.

  /// All that a plan depends on besides its model and recipe: versions, the GPU, plugins.
  virtual std::string fingerprint(const Recipe& recipe) const;
  virtual bool has_plugin(const std::string& /*name*/) const { return false; }
  /// Parses `model`, or starts an empty network if it is null. Applies no edits.
  virtual std::unique_ptr<Network> create_network(const graph::OnnxModel* model,
                                                  const Recipe& recipe);
  virtual std::shared_ptr<const Engine> adopt(nvinfer1::ICudaEngine& engine);
  /// While the result lives, sessions on this device that have no runtime cache share the kernels
  /// that they compile. Null if the backend compiles none.
  virtual std::shared_ptr<void> keep_kernels() { return nullptr; }
};

}  // namespace trtdyno::runtime
