#include "backends/onnxruntime/backend.hpp"

#include "backends/onnxruntime/engines.hpp"
#include "core/system.hpp"

namespace trtdyno::ort {
namespace {

class OrtBackend final : public runtime::Backend {
 public:
  OrtBackend(bool cuda, const BackendOptions& options, Reporter reporter)
      : device_(cuda ? &cuda::find_device(options.device) : nullptr),
        library_(Library::open(cuda, options.library)),
        threads_(options.threads.value_or(usable_cores())),
        reporter_(std::move(reporter)) {
    if (device_ != nullptr) check_cuda_provider(library_, *device_);
  }

  BackendIdentity identity() const override {
    return {.name = device_ != nullptr ? "ort-cuda" : "ort-cpu",
            .version = library_.version(),
            .library = library_.path(),
            .device = device_ != nullptr ? device_->name : cpu_name(),
            .threads = threads_};
  }

  runtime::Capabilities capabilities() const override {
    // On a GPU, ONNX Runtime's profile holds the times of launches, not of kernels.
    return {.gpu = device_ != nullptr,
            .profiles_layers = device_ == nullptr,
            .gpu_uuid = device_ != nullptr ? device_->uuid : ""};
  }

  std::shared_ptr<const runtime::Engine> load(const runtime::ModelData& model,
                                              const runtime::LoadHints& /*hints*/) override {
    const auto subscription = library_.log().subscribe(reporter_);
    Source source(library_, model, threads_);
    return device_ != nullptr ? load_on_gpu(std::move(source), *device_, reporter_)
                              : load_on_cpu(std::move(source));
  }

 private:
  const cuda::Device* device_;
  Library& library_;
  int threads_;
  Reporter reporter_;
};

}  // namespace

std::shared_ptr<runtime::Backend> open_backend(bool cuda, const Options& options,
                                               const Reporter& reporter) {
  return std::make_shared<OrtBackend>(cuda, options.backend, reporter);
}

}  // namespace trtdyno::ort
