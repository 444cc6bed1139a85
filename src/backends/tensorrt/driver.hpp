#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/tensorrt/release.hpp"
#include "core/bytes.hpp"
#include "core/text.hpp"
#include "runtime/backend_log.hpp"
#include "trtdyno/recipe.hpp"

// The seam between trtdyno's policy and the two ways of calling TensorRT: a native module compiled
// against an SDK, and the Python bindings. A driver only translates calls. It reports a refusal by
// its return value, and the reason is in the log.
//
// Enumerators travel by name, as the Python bindings spell them: "HALF", "SPARSE_WEIGHTS".
namespace trtdyno::tensorrt {

using LogSink = std::function<void(runtime::LogLevel, std::string_view)>;

/// What a release's API has.
struct Offer {
  /// The members of "BuilderFlag", "ComputeCapability", "DataType", "HardwareCompatibilityLevel",
  /// "MemoryPoolType", "NetworkDefinitionCreationFlag", "OnnxParserFlag", "PreviewFeature",
  /// "RuntimePlatform", "TacticSource" and "TensorFormat".
  std::map<std::string, Names> enums;
  bool optimization_level = false;
  bool progress = false;
  bool debug_tensors = false;
  bool debug_unfused = false;
  bool dynamic_plugins = false;
  bool host_code = false;  ///< And with it, lean runtimes.
  bool runtime_cache = false;
  bool live_objects = false;  ///< C++ callbacks and engines that the caller loaded.

  /// Those of BuilderSettings::numbers that it has.
  Names numbers;
  bool refits_from_onnx = false;
  bool weight_budget = false;

  Names members(const std::string& type) const {
    return enums.contains(type) ? enums.at(type) : Names{};
  }
  bool has(const std::string& type, const std::string& member) const {
    return holds(members(type), member);
  }
  bool weak_typing() const { return has("BuilderFlag", "FP16"); }
};

struct NetworkTensor {
  std::string name;
  std::string dtype;
  Shape shape;
  bool shape_tensor = false;  ///< Only known for the network's inputs.
};

struct NetworkLayer {
  std::string name;
  std::string type;
  Names inputs;
  std::vector<NetworkTensor> outputs;
};

struct NetworkPorts {
  std::vector<NetworkTensor> inputs;
  std::vector<NetworkTensor> outputs;
};

struct Edit {
  enum class Action {
    mark_output,
    unmark_output,
    mark_debug,
    mark_unfused_debug,
    layer_precision,  ///< The target is a layer; the one argument is a DataType.
    tensor_type,      ///< The one argument is a DataType.
    tensor_formats,   ///< The arguments are TensorFormats.
    range,            ///< The one argument is an INT8 range, as a number.
  };
  Action action;
  std::string target;
  Names arguments;
};

inline Names names_in(Edit::Action /*type*/) {
  return {"mark_output",     "unmark_output", "mark_debug",     "mark_unfused_debug",
          "layer_precision", "tensor_type",   "tensor_formats", "range"};
}

struct ProfileEntry {
  std::string input;
  bool values = false;
  ShapeRange range;
};

struct BuilderSettings {
  /// In the order of setting, since one may need another.
  std::vector<std::pair<std::string, bool>> flags;
  std::map<std::string, std::uint64_t> memory_pools;
  std::map<std::string, bool> tactic_sources;
  std::map<std::string, bool> preview_features;
  std::optional<int> optimization_level;
  std::string profiling_verbosity;
  std::string hardware_compatibility;
  Names compute_capabilities;
  std::optional<int> dla_core;
  std::vector<std::vector<ProfileEntry>> profiles;
  /// By the configuration's attribute in the Python bindings, such as "max_aux_streams".
  std::map<std::string, std::int64_t> numbers;
  std::string runtime_platform;
  Names embedded_plugins;
  /// By the layer's exact name.
  std::map<std::string, bool> on_dla;
};

/// What `ITimingCache::combine` left, and what it returned.
struct CombinedCache {
  std::optional<Bytes> bytes;
  bool succeeded = false;
};

/// Returns false to cancel the build.
using StepCallback = std::function<bool(const std::string& phase, int step, int steps)>;

/// A builder with its network and its parser.
class Builder {
 public:
  virtual ~Builder() = default;

  /// Returns the errors. External weights are looked for beside `path`.
  virtual Names parse(const Bytes& model, const std::string& path,
                      const std::map<std::string, bool>& parser_flags) = 0;
  virtual bool supports_operator(const std::string& type) = 0;
  /// The libraries of the plugins that the parser used, as a version-compatible engine needs them.
  virtual Names parsed_plugin_libraries() = 0;
  /// Hands a library to the builder's own registry.
  virtual bool load_plugin(const std::string& path) = 0;
  virtual NetworkPorts ports() = 0;
  virtual std::vector<NetworkLayer> layers() = 0;
  /// Returns the position of the first edit that was refused.
  virtual std::optional<std::size_t> edit(const std::vector<Edit>& edits) = 0;

  /// Starts a new configuration. Returns the name of a setting that was refused, or nothing.
  virtual std::string configure(const BuilderSettings& settings) = 0;
  /// The size of `cache` once read and serialised again; 0 if it is refused.
  virtual std::size_t timing_cache_size(const Bytes& cache) = 0;
  /// Empty bytes start a new cache.
  virtual bool use_timing_cache(const Bytes& cache) = 0;
  virtual std::optional<Bytes> build(const StepCallback& on_step) = 0;
  /// The cache in use.
  virtual std::optional<Bytes> timing_cache() = 0;
  /// Reads `other`, and adds the cache in use to it.
  virtual CombinedCache combine_timing_cache(const Bytes& other) = 0;

  /// Null unless the Offer has live objects.
  virtual nvinfer1::INetworkDefinition* live_network() { return nullptr; }
  virtual nvinfer1::IBuilderConfig* live_config() { return nullptr; }
};

struct EngineTensor {
  std::string name;
  std::string dtype;
  Shape shape;
  bool input = false;
  bool on_host = false;
  bool shape_tensor = false;
  std::string format;
  int vector_axis = -1;
  int lanes = 1;
  /// For inputs, by profile: a shape tensor's values, or any other's shapes.
  std::vector<ShapeRange> ranges;
};

struct EngineDescription {
  std::vector<EngineTensor> tensors;
  int profiles = 0;
  std::uint64_t activation_bytes = 0;
  bool refittable = false;
};

struct RefittableWeights {
  Names all;
  Names missing;
};

struct StreamableWeights {
  std::int64_t bytes = 0;
  std::int64_t automatic_budget = 0;
};

/// How a context calls back during enqueue(). None of these throws.
struct ContextHooks {
  /// Device memory for an output whose shape depends on the data; null if there is none.
  std::function<void*(const std::string& output, std::size_t size)> allocate;
  std::function<void(const std::string& output, const Shape& shape)> on_shape;
  /// Set only when profiling.
  std::function<void(const std::string& layer, double ms)> on_layer;
  /// Set only when debug tensors are wanted. The memory is valid during the call, in stream order.
  std::function<void(const NetworkTensor& tensor, const void* address, bool on_host, void* stream)>
      on_debug;
};

/// An execution context. Streams are CUDA's handles.
class Context {
 public:
  virtual ~Context() = default;

  /// Before start(), and only where the Offer has a runtime cache.
  virtual bool use_runtime_cache(const Bytes& cache) = 0;
  /// Likewise. Takes the live runtime cache that another context gave, or else gives its own.
  virtual std::shared_ptr<void> share_runtime_cache(const std::shared_ptr<void>& given) = 0;
  virtual bool start(int profile, void* stream, ContextHooks hooks) = 0;
  virtual std::optional<Bytes> merge_runtime_cache(const Bytes& other) = 0;

  virtual bool set_persistent_cache(std::size_t bytes) = 0;
  virtual bool set_shape(const std::string& input, const Shape& shape) = 0;
  /// A null address leaves an output to ContextHooks::allocate.
  virtual bool bind(const std::string& tensor, void* address) = 0;
  /// Nothing if the input shapes contradict each other.
  virtual std::optional<Shape> shape(const std::string& tensor) = 0;
  virtual Shape strides(const std::string& tensor) = 0;
  /// False only if TensorRT knows that a capture would fail.
  virtual bool capturable(void* stream) = 0;
  /// Ends the context, and makes start() give one that captures and replays graphs by itself.
  /// Only TensorRT-RTX has that; elsewhere it returns false and changes nothing.
  virtual bool restart_for_own_graphs() = 0;
  virtual bool enqueue(void* stream) = 0;
};

class LoadedEngine {
 public:
  virtual ~LoadedEngine() = default;

  /// Formats are those of `profile`.
  virtual EngineDescription describe(int profile) = 0;
  /// The engine inspector's JSON.
  virtual std::string layer_json() = 0;
  virtual std::optional<Bytes> serialize() = 0;
  /// These two are for a refittable engine. The second returns the errors.
  virtual RefittableWeights refittable_weights() = 0;
  virtual Names refit(const Bytes& model, const std::string& path) = 0;
  /// These two need the Offer's weight budget, and come before any context.
  virtual StreamableWeights streamable_weights() = 0;
  virtual bool set_weight_budget(std::int64_t bytes) = 0;
  /// The engine must outlive it.
  virtual std::unique_ptr<Context> create_context() = 0;
};

struct RuntimeSettings {
  std::optional<int> dla_core;
  bool allow_host_code = false;
  std::string lean_runtime;
};

/// One TensorRT library. It lasts as long as the process.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual Release release() = 0;
  virtual std::string library_path() = 0;
  virtual Offer offer() = 0;
  /// Whether a runtime can be made. One whose making logged an error is never called or deleted.
  virtual bool starts() = 0;
  virtual int dla_cores() = 0;

  /// The `nvinfer1::ILogger` that plugin libraries are initialised with; may be null.
  virtual void* logger() { return nullptr; }
  virtual void load_stock_plugins() = 0;
  /// Hands a library to the plugin registry.
  virtual bool load_dynamic_plugin(const std::string& path) = 0;
  virtual bool has_plugin(const std::string& name) = 0;

  /// These return null when TensorRT refuses. `flags` are NetworkDefinitionCreationFlags.
  virtual std::unique_ptr<Builder> create_builder(const Names& flags) = 0;
  virtual std::unique_ptr<LoadedEngine> load(const Bytes& plan,
                                             const RuntimeSettings& settings) = 0;
  virtual std::unique_ptr<LoadedEngine> adopt(void* /*engine*/) { return nullptr; }
};

}  // namespace trtdyno::tensorrt
