#include "backends/tensorrt/native/parts.hpp"

namespace trtdyno::tensorrt::native {
namespace {

class Allocator final : public OutputAllocator {
 public:
  explicit Allocator(const ContextHooks& hooks) : hooks_(hooks) {}
  void* allocate(const char* name, std::uint64_t size) noexcept override {
    return hooks_.allocate(name, size);
  }
  void notifyShape(const char* name, const nv::Dims& dims) noexcept override {
    hooks_.on_shape(name, shape_of(dims));
  }

 private:
  const ContextHooks& hooks_;
};

class Profiler final : public nv::IProfiler {
 public:
  explicit Profiler(const ContextHooks& hooks) : hooks_(hooks) {}
  void reportLayerTime(const char* layer, float ms) noexcept override {
    hooks_.on_layer(layer, ms);
  }

 private:
  const ContextHooks& hooks_;
};

class Listener final : public DebugListener {
 public:
  explicit Listener(const ContextHooks& hooks) : hooks_(hooks) {}
  bool processDebugTensor(const void* address, nv::TensorLocation location, nv::DataType type,
                          const nv::Dims& shape, const char* name, cudaStream_t stream) override {
    hooks_.on_debug({name, name_of(kDataTypes, type), shape_of(shape)}, address,
                    location == nv::TensorLocation::kHOST, stream);
    return true;
  }

 private:
  const ContextHooks& hooks_;
};

class NativeContext final : public Context {
 public:
  explicit NativeContext(nv::ICudaEngine& engine) : factory_(engine) {}

  bool use_runtime_cache(const Bytes& cache) override { return factory_.use_cache(cache.view()); }
  std::shared_ptr<void> share_runtime_cache(const std::shared_ptr<void>& given) override {
    return factory_.share_cache(given);
  }
  std::optional<Bytes> merge_runtime_cache(const Bytes& other) override {
    return bytes_of(factory_.merged_cache(other.view()));
  }

  bool start(int profile, void* stream, ContextHooks hooks) override {
    hooks_ = std::move(hooks);
    context_.reset(factory_.create());
    if (!context_) return false;
    // Engines keep their layers' details for `inspect`; sending them to NVTX would slow each call.
    context_->setNvtxVerbosity(nv::ProfilingVerbosity::kNONE);
    if (hooks_.on_layer) context_->setProfiler(&profiler_);
    const bool debug = hooks_.on_debug != nullptr;
    if (debug && !TRTDYNO_IF_OFFERED(*context_, setDebugListener(&listener_))) return false;
    TRTDYNO_IF_OFFERED(*context_, setAllTensorsDebugState(debug));
    if (debug) TRTDYNO_IF_OFFERED(*context_, setUnfusedTensorsDebugState(true));
    return context_->getOptimizationProfile() == profile ||
           context_->setOptimizationProfileAsync(profile, static_cast<cudaStream_t>(stream));
  }

  bool set_persistent_cache(std::size_t bytes) override {
    return TRTDYNO_IF_OFFERED(*context_, setPersistentCacheLimit(bytes));
  }

  bool set_shape(const std::string& input, const Shape& shape) override {
    return context_->setInputShape(input.c_str(), dims_of(shape));
  }

  bool bind(const std::string& tensor, void* address) override {
    if (address == nullptr && !context_->setOutputAllocator(tensor.c_str(), &allocator_))
      return false;
    return context_->setTensorAddress(tensor.c_str(), address);
  }

  std::optional<Shape> shape(const std::string& tensor) override {
    const nv::Dims dims = context_->getTensorShape(tensor.c_str());
    return dims.nbDims < 0 ? std::nullopt : std::optional(shape_of(dims));
  }

  Shape strides(const std::string& tensor) override {
    return shape_of(context_->getTensorStrides(tensor.c_str()));
  }
  bool capturable(void* stream) override {
    return may_capture(*context_, static_cast<cudaStream_t>(stream));
  }
  bool restart_for_own_graphs() override {
    if (!factory_.use_own_graphs()) return false;
    context_.reset();
    return true;
  }

  bool enqueue(void* stream) override {
    return context_->enqueueV3(static_cast<cudaStream_t>(stream));
  }

 private:
  ContextFactory factory_;
  ContextHooks hooks_;
  Allocator allocator_{hooks_};
  Profiler profiler_{hooks_};
  Listener listener_{hooks_};
  std::unique_ptr<nv::IExecutionContext> context_;
};

}  // namespace

std::unique_ptr<Context> make_context(nv::ICudaEngine& engine) {
  return std::make_unique<NativeContext>(engine);
}

}  // namespace trtdyno::tensorrt::native
