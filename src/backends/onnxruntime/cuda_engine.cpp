#include <mutex>

#include "backends/cuda/context.hpp"
#include "backends/cuda/executable.hpp"
#include "backends/onnxruntime/cuda_instance.hpp"
#include "backends/onnxruntime/engines.hpp"
#include "core/fail.hpp"

namespace trtdyno::ort {
namespace {

// ONNX Runtime runs a graph's work plainly this often before it captures it.
constexpr int kRunsUntilCaptured = 3;
constexpr int kNoGraph = -1;

/// The first run on a set of inputs makes ONNX Runtime allocate the outputs on the device. They
/// stay bound, so later runs reuse them.
class CudaExecutable final : public cuda::Executable {
 public:
  CudaExecutable(std::shared_ptr<const Source> source, const cuda::Device& device,
                 CudaInstance instance, const Reporter& reporter)
      : source_(std::move(source)),
        ort_(source_->library()),
        subscription_(ort_.log().subscribe(reporter)),
        instance_(std::move(instance)),
        memory_(ort_.make(ort_->ReleaseMemoryInfo, ort_->CreateMemoryInfo, "Cuda",
                          OrtArenaAllocator, device.index, OrtMemTypeDefault)) {}

  const cuda::Stream& stream() const override { return instance_.stream; }

  void set_shapes(const std::map<std::string, Shape>& /*shapes*/) override {
    use_graph(kNoGraph);
    ort_->ClearBoundInputs(binding_.get());
  }

  cuda::Placement placement(const std::string& /*input*/) override { return {}; }

  void bind_input(const TensorInfo& input, void* address) override {
    pending_inputs_.emplace_back(input.name, ort_.wrap(input, address, memory_.get()));
  }

  void bind_outputs() override {
    outputs_.clear();
    ort_->ClearBoundOutputs(binding_.get());
    for (const Port& output : source_->model().signature.outputs) {
      ort_.check(ort_->BindOutputToDevice(binding_.get(), output.name.c_str(), memory_.get()));
    }
  }

  void enqueue() override {
    if (!pending_inputs_.empty()) bind_pending_inputs();
    ort_.check(ort_->RunWithBinding(instance_.session.get(), run_options_.get(), binding_.get()),
               "cannot run the model on these inputs; check their shapes and values");
  }

  std::vector<cuda::Output> outputs() override {
    if (outputs_.empty()) find_outputs();
    return outputs_;
  }

  const cuda::Output& output(const std::string& name) override {
    if (outputs_.empty()) find_outputs();
    return *std::ranges::find(outputs_, name, [](const cuda::Output& one) -> const std::string& {
      return one.info.name;
    });
  }

  std::optional<std::string> capture_graph() override {
    if (instance_.graph_obstacle) return instance_.graph_obstacle;
    use_graph(++graphs_);
    try {
      for (int run = 0; run < kRunsUntilCaptured; ++run) enqueue();
      stream().synchronize();
    } catch (const Error& error) {
      cuda::abandon_capture(stream());
      fail("ONNX Runtime could not capture a CUDA graph; pass --no-cuda-graph.\n  {}",
           error.what());
    }
    return std::nullopt;
  }

 private:
  void use_graph(int id) {
    run_options_ = source_->run_options();
    ort_.check(
        ort_->AddRunConfigEntry(run_options_.get(), "gpu_graph_id", std::to_string(id).c_str()));
    ort_.check(ort_->AddRunConfigEntry(run_options_.get(),
                                       "disable_synchronize_execution_providers", "1"));
  }

  /// Binding copies an input that a CPU node reads, so it waits until the values are on the device.
  void bind_pending_inputs() {
    stream().synchronize();
    for (const auto& [name, value] : std::exchange(pending_inputs_, {})) {
      ort_.check(ort_->BindInput(binding_.get(), name.c_str(), value.get()));
    }
  }

  void find_outputs() {
    OrtAllocator* allocator = nullptr;
    ort_.check(ort_->GetAllocatorWithDefaultOptions(&allocator));
    OrtValue** array = nullptr;
    std::size_t count = 0;
    ort_.check(ort_->GetBoundOutputValues(binding_.get(), allocator, &array, &count));
    std::vector<Handle<OrtValue>> values;
    for (OrtValue* value : std::span(array, count)) values.emplace_back(value, ort_->ReleaseValue);
    allocator->Free(allocator, static_cast<void*>(array));
    for (std::size_t index = 0; index < count; ++index) {
      const std::string& name = source_->model().signature.outputs.at(index).name;
      outputs_.push_back(
          {ort_.describe(name, values[index].get()), {}, ort_.address_of(values[index].get())});
    }
  }

  std::shared_ptr<const Source> source_;
  Library& ort_;
  runtime::BackendLog::Subscription subscription_;
  CudaInstance instance_;
  Handle<OrtMemoryInfo> memory_;
  Handle<OrtIoBinding> binding_ =
      ort_.make(ort_->ReleaseIoBinding, ort_->CreateIoBinding, instance_.session.get());
  Handle<OrtRunOptions> run_options_ = source_->run_options();
  std::vector<std::pair<std::string, Handle<OrtValue>>> pending_inputs_;
  std::vector<cuda::Output> outputs_;
  int graphs_ = 0;
};

/// An instance has one stream, so each session needs its own. The first takes the one that proved
/// the model loadable.
class CudaEngine final : public runtime::Engine {
 public:
  CudaEngine(Source source, const cuda::Device& device, const Reporter& reporter)
      : source_(std::make_shared<const Source>(std::move(source))),
        device_(device),
        spare_(create_cuda_instance(*source_, device, std::nullopt, reporter)),
        graph_obstacle_(spare_->graph_obstacle) {}
  CudaEngine(const CudaEngine&) = delete;
  CudaEngine& operator=(const CudaEngine&) = delete;
  ~CudaEngine() override { at_end_.enter(&device_); }

  const Signature& signature() const override { return source_->model().signature; }

  std::unique_ptr<runtime::Session> open(const runtime::SessionOptions& options) const override {
    const std::scoped_lock lock(mutex_);
    const cuda::CurrentContext current(&device_);
    CudaInstance instance =
        spare_ ? std::move(*spare_)
               : create_cuda_instance(*source_, device_, graph_obstacle_, options.reporter);
    spare_.reset();
    return cuda::open_session(
        device_,
        std::make_unique<CudaExecutable>(source_, device_, std::move(instance), options.reporter),
        options);
  }

 private:
  cuda::ContextAtEnd at_end_;
  std::shared_ptr<const Source> source_;
  cuda::Device device_;
  mutable std::mutex mutex_;
  mutable std::optional<CudaInstance> spare_;
  std::optional<std::string> graph_obstacle_;
};

}  // namespace

std::shared_ptr<const runtime::Engine> load_on_gpu(Source source, const cuda::Device& device,
                                                   const Reporter& reporter) {
  const cuda::CurrentContext current(&device);
  return std::make_shared<CudaEngine>(std::move(source), device, reporter);
}

}  // namespace trtdyno::ort
