#include "backends/onnxruntime/backend.hpp"

#include "backends/onnxruntime/engines.hpp"
#include "core/library_search.hpp"
#include "core/system.hpp"

namespace trtdyno::ort {
namespace {

Library& open_for_gpu(const fs::path& given, const cuda::Device& device) {
  try {
    Library& library = Library::open(true, given);
    check_cuda_provider(library, device);
    return library;
  } catch (const LibraryAbsent&) {
    throw;
  } catch (const BackendError& error) {
    throw NoCudaProvider(error.what());
  }
}

class OrtBackend final : public runtime::Backend {
 public:
  OrtBackend(bool cuda, const BackendOptions& options, Reporter reporter)
      : device_(cuda ? &cuda::find_device(options.device) : nullptr),
        library_(device_ != nullptr ? open_for_gpu(options.library, *device_)
                                    : Library::open(false, options.library)),
        threads_(options.threads.value_or(usable_cores())),
        reporter_(std::move(reporter)) {}

  BackendIdentity identity() const override {
    return {.name = device_ != nullptr ? "ort-cuda" : "ort-cpu",
            .version = library_.version(),
            .library = library_.path(),
            .device = device_ != nullptr ? device_->name : cpu_name(),
            .threads = threads_};
  }

  runtime::Capabilities capabilities() const override {
    // On a GPU, ONNX Runtime's profile holds the times of launches, not of kernels.
    return {
        .gpu = device_ != nullptr,
        .profiles_layers = device_ == nullptr,
        .device = cuda::identity_of(device_),
        .loads_to_time = device_ != nullptr ? 1 : 5,
        .error_between_processes = device_ != nullptr ? runtime::kErrorBetweenProcessesOnGpu : 0};
  }

  std::shared_ptr<const runtime::Engine> load(const runtime::ModelData& model,
                                              const runtime::LoadHints& hints) override {
    const auto subscription = library_.log().subscribe(reporter_);
    Source source(library_, model, threads_, hints.one_of_many);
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
