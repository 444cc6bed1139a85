#pragma once

// Every difference between the APIs of the releases that the native driver compiles against.
//
// Enumerators and member functions are detected with `requires`, so a release between the tested
// ones works too. Only whole classes need the preprocessor.

#include <NvInfer.h>
#include <NvOnnxParser.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "backends/tensorrt/driver.hpp"

#ifdef TRT_MAJOR_RTX
#define TRTDYNO_TRT_RTX 1
#else
#define TRTDYNO_TRT_RTX 0
#endif
#define TRTDYNO_TRT_SINCE(major, minor) \
  (TRTDYNO_TRT_RTX || NV_TENSORRT_MAJOR * 100 + NV_TENSORRT_MINOR >= (major) * 100 + (minor))

namespace trtdyno::tensorrt::native {

namespace nv = nvinfer1;

// ---- Types that some releases lack

enum class Absent {};

#if TRTDYNO_TRT_SINCE(8, 6)
using HardwareCompatibilityLevel = nv::HardwareCompatibilityLevel;
using OnnxParserFlag = nvonnxparser::OnnxParserFlag;
#else
using HardwareCompatibilityLevel = Absent;
using OnnxParserFlag = Absent;
#endif

#if TRTDYNO_TRT_SINCE(10, 2)
using RuntimePlatform = nv::RuntimePlatform;
#else
using RuntimePlatform = Absent;
#endif

#if TRTDYNO_TRT_SINCE(10, 8)
using TilingLevel = nv::TilingOptimizationLevel;
#else
using TilingLevel = Absent;
#endif

#if TRTDYNO_TRT_SINCE(10, 0)
using ParserRefitter = nvonnxparser::IParserRefitter;
#else
struct ParserRefitter {
  virtual ~ParserRefitter() = default;
  virtual bool refitFromBytes(const void* model, std::size_t size, const char* path) = 0;
  virtual int getNbErrors() const = 0;
  virtual const nvonnxparser::IParserError* getError(int index) const = 0;
};
#endif

#if TRTDYNO_TRT_RTX
using ComputeCapability = nv::ComputeCapability;
#else
using ComputeCapability = Absent;
#endif

#if TRTDYNO_TRT_SINCE(10, 0)
using ProgressMonitor = nv::IProgressMonitor;
using DebugListener = nv::IDebugListener;
#else
struct ProgressMonitor {
  virtual ~ProgressMonitor() = default;
  virtual void phaseStart(const char* phase, const char* parent, std::int32_t steps) noexcept = 0;
  virtual bool stepComplete(const char* phase, std::int32_t step) noexcept = 0;
  virtual void phaseFinish(const char* phase) noexcept = 0;
};
struct DebugListener {
  virtual ~DebugListener() = default;
  virtual bool processDebugTensor(const void* address, nv::TensorLocation location,
                                  nv::DataType type, const nv::Dims& shape, const char* name,
                                  cudaStream_t stream) = 0;
};
#endif

/// IOutputAllocator, with one function to allocate in place of each release's own.
class OutputAllocator : public nv::IOutputAllocator {
 public:
  virtual void* allocate(const char* name, std::uint64_t size) noexcept = 0;
#if TRTDYNO_TRT_SINCE(10, 0)
  void* reallocateOutputAsync(const char* name, void* /*old*/, std::uint64_t size,
                              std::uint64_t /*alignment*/, cudaStream_t /*stream*/) noexcept final {
    return allocate(name, size);
  }
#else
  void* reallocateOutput(const char* name, void* /*old*/, std::uint64_t size,
                         std::uint64_t /*alignment*/) noexcept final {
    return allocate(name, size);
  }
#endif
};

/// Makes execution contexts, with RTX's cache of compiled kernels where there is one.
class ContextFactory {
 public:
#if TRTDYNO_TRT_RTX
  explicit ContextFactory(nv::ICudaEngine& engine)
      : engine_(engine),
        config_(engine.createRuntimeConfig()),
        cache_(config_ ? config_->createRuntimeCache() : nullptr) {}

  bool use_cache(ByteView bytes) {
    return cache_ && cache_->deserialize(bytes.data(), bytes.size());
  }

  std::shared_ptr<void> share_cache(const std::shared_ptr<void>& given) {
    if (given) cache_ = std::static_pointer_cast<nv::IRuntimeCache>(given);
    return cache_;
  }

  bool use_own_graphs() {
    return config_ && config_->setCudaGraphStrategy(nv::CudaGraphStrategy::kWHOLE_GRAPH_CAPTURE);
  }

  nv::IExecutionContext* create() {
    if (!cache_ || !config_->setRuntimeCache(*cache_)) return nullptr;
    // By default a slow kernel runs while the one for the shape compiles, which would be timed.
    config_->setDynamicShapesKernelSpecializationStrategy(
        nv::DynamicShapesKernelSpecializationStrategy::kEAGER);
    return engine_.createExecutionContext(config_.get());
  }

  nv::IHostMemory* merged_cache(ByteView other) {
    if (other.empty()) return cache_->serialize();
    const std::unique_ptr<nv::IHostMemory> own(cache_->serialize());
    const std::unique_ptr<nv::IRuntimeCache> merged(config_->createRuntimeCache());
    if (!own || !merged || !merged->deserialize(other.data(), other.size())) return nullptr;
    return merged->deserialize(own->data(), own->size()) ? merged->serialize() : nullptr;
  }
#else
  explicit ContextFactory(nv::ICudaEngine& engine) : engine_(engine) {}
  static bool use_cache(ByteView /*bytes*/) { return false; }
  static std::shared_ptr<void> share_cache(const std::shared_ptr<void>& given) { return given; }
  static bool use_own_graphs() { return false; }
  nv::IExecutionContext* create() { return engine_.createExecutionContext(); }
  static nv::IHostMemory* merged_cache(ByteView /*other*/) { return nullptr; }
#endif

 private:
  nv::ICudaEngine& engine_;
#if TRTDYNO_TRT_RTX
  std::unique_ptr<nv::IRuntimeConfig> config_;
  std::shared_ptr<nv::IRuntimeCache> cache_;
#endif
};

// ---- Member functions that some releases lack

/// Makes the call if `object` has it, and says whether it was made and did not return false.
#define TRTDYNO_IF_OFFERED(object, call)                          \
  [&](auto& target) {                                             \
    if constexpr (!requires { target.call; }) {                   \
      return false;                                               \
    } else if constexpr (std::is_void_v<decltype(target.call)>) { \
      target.call;                                                \
      return true;                                                \
    } else {                                                      \
      return static_cast<bool>(target.call);                      \
    }                                                             \
  }(object)

/// The call's result if `object` has it, or else that of `otherwise`, a call on the same object.
#define TRTDYNO_EITHER(object, call, otherwise) \
  [&](auto& target) {                           \
    if constexpr (requires { target.call; }) {  \
      return target.call;                       \
    } else {                                    \
      return target.otherwise;                  \
    }                                           \
  }(object)

template <class Config = nv::IBuilderConfig, class Network = nv::INetworkDefinition,
          class Registry = nv::IPluginRegistry, class Runtime = nv::IRuntime,
          class Engine = nv::ICudaEngine>
Offer functions_on_offer() {
  Names numbers{"avg_timing_iterations"};
  if (requires { &Config::setMaxAuxStreams; }) numbers.emplace_back("max_aux_streams");
  if (requires { &Config::setMaxNbTactics; }) numbers.emplace_back("max_num_tactics");
  if (requires { &Config::setL2LimitForTiling; }) numbers.emplace_back("l2_limit_for_tiling");
  if (!std::is_same_v<TilingLevel, Absent>) numbers.emplace_back("tiling_optimization_level");
  return {.optimization_level = requires { &Config::setBuilderOptimizationLevel; },
          .progress = requires { &Config::setProgressMonitor; },
          .debug_tensors = requires { &Network::markDebug; },
          .debug_unfused = requires { &Network::markUnfusedTensorsAsDebugTensors; },
          .dynamic_plugins = requires { &Registry::loadLibrary; },
          .host_code = requires { &Runtime::setEngineHostCodeAllowed; },
          .runtime_cache = TRTDYNO_TRT_RTX != 0,
          .live_objects = true,
          .numbers = numbers,
          .refits_from_onnx = TRTDYNO_TRT_SINCE(10, 0),
          .weight_budget = requires { &Engine::setWeightStreamingBudgetV2; }};
}

Names plugin_libraries_of(const auto& parser) {
  std::int64_t count = 0;
  if constexpr (requires { parser.getUsedVCPluginLibraries(count); }) {
    const char* const* const paths = parser.getUsedVCPluginLibraries(count);
    if (count > 0) return {paths, paths + count};
  }
  return {};
}

StreamableWeights streamable_weights_of(const auto& engine) {
  if constexpr (requires { engine.getWeightStreamingAutomaticBudget(); }) {
    if (const std::int64_t bytes = engine.getStreamableWeightsSize(); bytes > 0)
      return {bytes, engine.getWeightStreamingAutomaticBudget()};
  }
  return {};
}

/// Shape values became 64 bits wide in the course of release 10.
bool set_shape_values(auto& profile, const char* input, nv::OptProfileSelector which,
                      const Shape& values) {
  const std::vector<std::int32_t> narrow(values.begin(), values.end());
  const auto count = static_cast<std::int32_t>(values.size());
  if constexpr (requires { profile.setShapeValuesV2(input, which, values.data(), count); }) {
    return profile.setShapeValuesV2(input, which, values.data(), count);
  } else {
    return std::ranges::equal(narrow, values) &&
           profile.setShapeValues(input, which, narrow.data(), count);
  }
}

Shape shape_values(const auto& engine, const char* input, int profile, nv::OptProfileSelector which,
                   std::size_t count) {
  const auto* const values = [&] {
    if constexpr (requires { engine.getProfileTensorValuesV2(input, profile, which); }) {
      return engine.getProfileTensorValuesV2(input, profile, which);
    } else if constexpr (requires { engine.getProfileTensorValues(input, profile, which); }) {
      return engine.getProfileTensorValues(input, profile, which);
    } else {
      // The library takes the binding first, whatever its header says.
      return engine.getProfileShapeValues(engine.getBindingIndex(input), profile, which);
    }
  }();
  return values == nullptr ? Shape{} : Shape(values, values + count);
}

bool may_capture(auto& context, cudaStream_t stream) {
  if constexpr (requires { context.isStreamCapturable(stream); })
    return context.isStreamCapturable(stream);
  return true;
}

/// Null where there are no lean runtimes.
nv::IRuntime* load_lean_runtime(auto& runtime, const char* path) {
  if constexpr (requires { runtime.loadRuntime(path); }) return runtime.loadRuntime(path);
  return nullptr;
}

// ---- Enumerators, by the names that the Python bindings give them

template <class Enum>
using Members = std::map<std::string, Enum>;

#define TRTDYNO_MEMBER(name) \
  if constexpr (requires { Enum::k##name; }) members[#name] = Enum::k##name;
#define TRTDYNO_PARENTHESES ()
#define TRTDYNO_RESCAN1(...) __VA_ARGS__
#define TRTDYNO_RESCAN4(...) \
  TRTDYNO_RESCAN1(TRTDYNO_RESCAN1(TRTDYNO_RESCAN1(TRTDYNO_RESCAN1(__VA_ARGS__))))
#define TRTDYNO_RESCAN16(...) \
  TRTDYNO_RESCAN4(TRTDYNO_RESCAN4(TRTDYNO_RESCAN4(TRTDYNO_RESCAN4(__VA_ARGS__))))
#define TRTDYNO_RESCAN64(...) \
  TRTDYNO_RESCAN16(TRTDYNO_RESCAN16(TRTDYNO_RESCAN16(TRTDYNO_RESCAN16(__VA_ARGS__))))
#define TRTDYNO_EACH(name, ...) \
  TRTDYNO_MEMBER(name) __VA_OPT__(TRTDYNO_AGAIN TRTDYNO_PARENTHESES(__VA_ARGS__))
#define TRTDYNO_AGAIN() TRTDYNO_EACH

/// Defines `table`: those of the listed enumerators that `Type` has in this release.
#define TRTDYNO_ENUMERATORS(table, Type, ...)                \
  inline const Members<Type> table = []<class Enum = Type> { \
    Members<Enum> members;                                   \
    TRTDYNO_RESCAN64(TRTDYNO_EACH(__VA_ARGS__))              \
    return members;                                          \
  }()

// NOLINTBEGIN(bugprone-throwing-static-initialization, readability-function-size)
TRTDYNO_ENUMERATORS(kBuilderFlags, nv::BuilderFlag, FP16, BF16, INT8, FP8, INT4, TF32,
                    SPARSE_WEIGHTS, DIRECT_IO, GPU_FALLBACK, OBEY_PRECISION_CONSTRAINTS,
                    VERSION_COMPATIBLE, EXCLUDE_LEAN_RUNTIME, REFIT, STRIP_PLAN, WEIGHT_STREAMING,
                    DEBUG, DISABLE_TIMING_CACHE, EDITABLE_TIMING_CACHE, ERROR_ON_TIMING_CACHE_MISS,
                    DISABLE_COMPILATION_CACHE, PREFER_PRECISION_CONSTRAINTS,
                    REJECT_EMPTY_ALGORITHMS, ENABLE_TACTIC_HEURISTIC, SAFETY_SCOPE,
                    REFIT_INDIVIDUAL, STRICT_NANS, MONITOR_MEMORY, DISTRIBUTIVE_INDEPENDENCE);
TRTDYNO_ENUMERATORS(kComputeCapabilities, ComputeCapability, CURRENT, SM75, SM80, SM86, SM89, SM120,
                    SM121);
TRTDYNO_ENUMERATORS(kDataTypes, nv::DataType, FLOAT, HALF, BF16, FP8, E8M0, FP4, INT4, INT8, INT32,
                    INT64, UINT8, BOOL);
TRTDYNO_ENUMERATORS(kHardwareLevels, HardwareCompatibilityLevel, AMPERE_PLUS,
                    SAME_COMPUTE_CAPABILITY);
TRTDYNO_ENUMERATORS(kMemoryPools, nv::MemoryPoolType, WORKSPACE, DLA_MANAGED_SRAM, DLA_LOCAL_DRAM,
                    DLA_GLOBAL_DRAM, TACTIC_DRAM, TACTIC_SHARED_MEMORY);
TRTDYNO_ENUMERATORS(kNetworkFlags, nv::NetworkDefinitionCreationFlag, EXPLICIT_BATCH,
                    STRONGLY_TYPED);
TRTDYNO_ENUMERATORS(kParserFlags, OnnxParserFlag, NATIVE_INSTANCENORM,
                    ENABLE_UINT8_AND_ASYMMETRIC_QUANTIZATION_DLA, ENABLE_PLUGIN_OVERRIDE,
                    ADJUST_FOR_DLA);
TRTDYNO_ENUMERATORS(kPlatforms, RuntimePlatform, SAME_AS_BUILD, WINDOWS_AMD64);
TRTDYNO_ENUMERATORS(kPreviewFeatures, nv::PreviewFeature, FASTER_DYNAMIC_SHAPES_0805,
                    DISABLE_EXTERNAL_TACTIC_SOURCES_FOR_CORE_0805, PROFILE_SHARING_0806,
                    ALIASED_PLUGIN_IO_10_03, RUNTIME_ACTIVATION_RESIZE_10_10,
                    MULTIDEVICE_RUNTIME_10_16);
TRTDYNO_ENUMERATORS(kTacticSources, nv::TacticSource, CUBLAS, CUBLAS_LT, CUDNN,
                    EDGE_MASK_CONVOLUTIONS, JIT_CONVOLUTIONS);
TRTDYNO_ENUMERATORS(kTensorFormats, nv::TensorFormat, LINEAR, CHW2, HWC8, CHW4, CHW16, CHW32, DHWC8,
                    CDHW32, HWC, DLA_LINEAR, DLA_HWC4, HWC16, DHWC);
TRTDYNO_ENUMERATORS(kVerbosities, nv::ProfilingVerbosity, DETAILED, LAYER_NAMES_ONLY, NONE);
TRTDYNO_ENUMERATORS(kLayerTypes, nv::LayerType, ACTIVATION, ASSERTION, ATTENTION_INPUT,
                    ATTENTION_OUTPUT, CAST, CONCATENATION, CONDITION, CONDITIONAL_INPUT,
                    CONDITIONAL_OUTPUT, CONSTANT, CONVOLUTION, CUMULATIVE, DECONVOLUTION,
                    DEQUANTIZE, DYNAMIC_QUANTIZE, EINSUM, ELEMENTWISE, FILL, FULLY_CONNECTED,
                    GATHER, GRID_SAMPLE, IDENTITY, ITERATOR, KVCACHE_UPDATE, LOOP_OUTPUT, LRN,
                    MATRIX_MULTIPLY, MOE, NMS, NON_ZERO, NORMALIZATION, ONE_HOT, PADDING,
                    PARAMETRIC_RELU, PLUGIN, PLUGIN_V2, PLUGIN_V3, POOLING, QUANTIZE,
                    RAGGED_SOFTMAX, RECURRENCE, REDUCE, RESIZE, REVERSE_SEQUENCE, RNN_V2,
                    ROTARY_EMBEDDING, SCALE, SCATTER, SELECT, SHAPE, SHUFFLE, SLICE, SOFTMAX,
                    SQUEEZE, TOPK, TRIP_LIMIT, UNARY, UNSQUEEZE);
// NOLINTEND(bugprone-throwing-static-initialization, readability-function-size)

}  // namespace trtdyno::tensorrt::native
