#include <boost/container_hash/hash.hpp>

#include <exception>
#include <ranges>
#include <set>

#include "backends/tensorrt/engine.hpp"
#include "backends/tensorrt/failures.hpp"
#include "backends/tensorrt/inspector.hpp"
#include "backends/tensorrt/layer_recorder.hpp"
#include "backends/tensorrt/vocabulary.hpp"
#include "core/fail.hpp"
#include "runtime/cache_file.hpp"

namespace trtdyno::tensorrt {
namespace {

constexpr const char* kNotCapturable =
    "TensorRT cannot capture this engine, as with loops, branches and some plugins";
// TensorRT-RTX runs without a graph at first, then captures one, then replays it.
constexpr int kRunsToOwnGraph = 4;

std::size_t hash_of(const std::map<std::string, Shape>& shapes) {
  const auto extents = shapes | std::views::values;
  return boost::hash_range(extents.begin(), extents.end());
}

struct OutputSlot {
  const EngineTensor* tensor = nullptr;
  cuda::Output where;
  cuda::DeviceBuffer device;
  cuda::PinnedBuffer host;
  bool data_dependent = false;

  void* reserve(std::size_t size) {
    void* const address = tensor->on_host ? host.reserve(size) : device.reserve(size);
    where.address = address;
    return address;
  }
};

class TrtExecutable final : public cuda::Executable {
 public:
  TrtExecutable(std::shared_ptr<const Program> program, const runtime::SessionOptions& options)
      : program_(std::move(program)),
        state_(program_->state),
        trt_(*state_.trt),
        reporter_(options.reporter),
        subscription_(trt_.log.subscribe(reporter_,
                                         [this](std::string_view line) {
                                           gave_up_graphs_ |= contains(
                                               line, "Falling back to not using CUDA graphs");
                                         })),
        context_(program_->loaded->create_context()) {
    for (const EngineTensor& tensor : program_->description.tensors) {
      if (!tensor.input) outputs_[tensor.name] = {&tensor, {{tensor.name, dtype_of(tensor.dtype)}}};
    }
    require_offer(trt_, !options.debug_tensors || trt_.offer.debug_tensors, "debug tensors",
                  "use --mark-output");
    if (!state_.cache.runtime_cache.empty()) {
      cache_.emplace(state_.cache.runtime_cache, "runtime cache", options.reporter, &trt_.log);
      cache_->load([&](const Bytes& bytes) { return context_->use_runtime_cache(bytes); });
    } else {
      trt_.kept_kernels.lend_to(*context_, state_.device->index);
    }
    start(options);
    own_graphs_ = options.cuda_graph.value_or(true) && !context_->capturable(stream_.get()) &&
                  context_->restart_for_own_graphs();
    if (own_graphs_) start(options);
  }

  const cuda::Stream& stream() const override { return stream_; }

  void set_shapes(const std::map<std::string, Shape>& shapes) override {
    graph_.reset();
    trt_.log.take_errors();
    for (const auto& [name, shape] : shapes) {
      if (!context_->set_shape(name, shape)) reject_shapes();
    }
    if (cache_) new_kernels_ |= shapes_seen_.insert(hash_of(shapes)).second;
  }

  cuda::Placement placement(const std::string& input) override {
    return placement_of(*find_named(program_->description.tensors, input));
  }

  void bind_input(const TensorInfo& input, void* address) override {
    expect(context_->bind(input.name, address), "to bind an input");
  }

  void bind_outputs() override {
    for (auto& [name, slot] : outputs_) {
      const std::optional<Shape> shape = context_->shape(name);
      if (!shape) reject_shapes();
      slot.data_dependent = holds(*shape, -1);
      slot.where.info.shape = *shape;
      slot.where.placement =
          slot.data_dependent ? cuda::Placement{slot.tensor->on_host} : placement_of(*slot.tensor);
      void* const address =
          slot.data_dependent
              ? nullptr
              : slot.reserve(slot.where.placement.layout.byte_size(slot.where.info.dtype, *shape));
      expect(context_->bind(name, address), "to bind an output");
    }
  }

  void enqueue() override {
    if (graph_) {
      graph_->launch(stream_);
      return;
    }
    recorder_.begin_inference();
    debug_tensors_.clear();
    const bool enqueued = context_->enqueue(stream_.get());
    if (hook_failure_) std::rethrow_exception(std::exchange(hook_failure_, nullptr));
    expect(enqueued, "to run the engine");
  }

  std::vector<cuda::Output> outputs() override {
    std::vector<cuda::Output> places;
    places.reserve(outputs_.size());
    for (const auto& [name, slot] : outputs_) places.push_back(slot.where);
    return places;
  }

  const cuda::Output& output(const std::string& name) override { return outputs_.at(name).where; }

  bool swap_output(const std::string& output, cuda::DeviceBuffer& buffer) override {
    std::swap(outputs_.at(output).device, buffer);
    return true;
  }

  std::optional<std::string> capture_graph() override {
    if (state_.backend.dla_core) return "work on the DLA cannot be captured";
    for (const auto& [name, slot] : outputs_) {
      if (slot.data_dependent)
        return fmt::format("the shape of the output {} depends on the data", quote(name));
    }
    if (own_graphs_) return let_it_capture();
    if (context_->capturable(stream_.get())) {
      graph_ = cuda::Graph::capture(stream_, [&] { return context_->enqueue(stream_.get()); });
    }
    if (graph_) return std::nullopt;
    // The first call after a failed capture reports that capture's error once more.
    context_->enqueue(stream_.get());
    trt_.log.take_errors();
    return kNotCapturable;
  }

  void warmed_up() override {
    if (!cache_ || !std::exchange(new_kernels_, false)) return;
    cache_->save([&](const Bytes& other) { return context_->merge_runtime_cache(other); });
  }

  TensorMap debug_tensors() override { return debug_tensors_; }

  std::vector<runtime::LayerSamples> layer_times() override {
    std::map<std::string, Names> nodes;
    for (auto& layer : read_layers(program_->loaded->layer_json(), program_->onnx_nodes)) {
      nodes[layer.name] = std::move(layer.onnx_nodes);
    }
    std::vector<runtime::LayerSamples> layers = recorder_.layers();
    for (auto& layer : layers) layer.onnx_nodes = nodes[layer.name];
    return layers;
  }

 private:
  void start(const runtime::SessionOptions& options) {
    expect(context_->start(state_.load.profile, stream_.get(), hooks(options)),
           "to create an execution context");
    const auto bytes =
        static_cast<std::size_t>(options.persistent_l2_share * state_.device->persistent_l2_bytes);
    if (bytes > 0) expect(context_->set_persistent_cache(bytes), "to set aside the L2 cache");
  }

  std::optional<std::string> let_it_capture() {
    for (int run = 0; run < kRunsToOwnGraph; ++run) {
      enqueue();
      stream_.synchronize();
    }
    if (gave_up_graphs_) return kNotCapturable;
    reporter_.note(
        "own-cuda-graph",
        "TensorRT-RTX captures the CUDA graph itself, and goes without one for loops and branches");
    return std::nullopt;
  }

  void expect(bool done, std::string_view doing) {
    if (!done) explain_run_failure(trt_.release, doing, trt_.log.take_errors());
  }

  [[noreturn]] void reject_shapes() {
    reject("{} cannot run the engine on these input shapes{}", trt_.release.title(),
           trt_.log.take_errors());
  }

  cuda::Placement placement_of(const EngineTensor& tensor) {
    if (tensor.format == "LINEAR") return {tensor.on_host};
    return {tensor.on_host,
            {context_->strides(tensor.name), tensor.vector_axis,
             tensor.vector_axis < 0 ? 1 : tensor.lanes}};
  }

  /// Keeps an exception out of TensorRT's code, for enqueue() to throw.
  template <class Result, class Function>
  auto guarded(Function function) {
    return [this, function](const auto&... arguments) noexcept -> Result {
      try {
        return function(arguments...);
      } catch (...) {
        hook_failure_ = std::current_exception();
        return Result();
      }
    };
  }

  ContextHooks hooks(const runtime::SessionOptions& options) {
    ContextHooks hooks{
        .allocate = guarded<void*>([this](const std::string& name, std::size_t size) {
          return outputs_.at(name).reserve(size);
        }),
        .on_shape = guarded<void>([this](const std::string& name, const Shape& shape) {
          outputs_.at(name).where.info.shape = shape;
        })};
    if (options.profile_layers) {
      hooks.on_layer = guarded<void>(
          [this](const std::string& layer, double ms) { recorder_.record(layer, ms); });
    }
    if (options.debug_tensors)
      hooks.on_debug = guarded<void>(std::bind_front(&TrtExecutable::keep_debug_tensor, this));
    return hooks;
  }

  void keep_debug_tensor(const NetworkTensor& described, const void* address, bool on_host,
                         void* stream) {
    Tensor tensor(dtype_of(described.dtype), described.shape);
    const std::span<std::byte> bytes = tensor.bytes();
    auto* const handle = static_cast<CUstream>(stream);
    if (!on_host && !bytes.empty())
      cuda::api().copy_to_host(bytes.data(), address, bytes.size(), handle);
    cuda::api().stream_synchronize(handle);
    if (on_host) std::copy_n(static_cast<const std::byte*>(address), bytes.size(), bytes.data());
    debug_tensors_.insert_or_assign(described.name, std::move(tensor));
  }

  std::shared_ptr<const Program> program_;
  const BackendState& state_;
  Installation& trt_;
  Reporter reporter_;
  bool own_graphs_ = false;
  bool gave_up_graphs_ = false;
  runtime::BackendLog::Subscription subscription_;
  cuda::Stream stream_;
  std::map<std::string, OutputSlot> outputs_;
  std::set<std::size_t> shapes_seen_;
  std::optional<runtime::CacheFile> cache_;
  bool new_kernels_ = true;
  LayerRecorder recorder_;
  TensorMap debug_tensors_;
  std::exception_ptr hook_failure_;
  std::unique_ptr<Context> context_;
  std::optional<cuda::Graph> graph_;
};

}  // namespace

std::unique_ptr<cuda::Executable> make_executable(std::shared_ptr<const Program> program,
                                                  const runtime::SessionOptions& options) {
  return std::make_unique<TrtExecutable>(std::move(program), options);
}

}  // namespace trtdyno::tensorrt
