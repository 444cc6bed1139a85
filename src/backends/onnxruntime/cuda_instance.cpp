#include "backends/onnxruntime/cuda_instance.hpp"

#include <array>
#include <mutex>

#include "backends/cuda/context.hpp"
#include "backends/onnxruntime/engines.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"

namespace trtdyno::ort {
namespace {

/// pip's CUDA libraries lie where the loader does not look. Once they are open, it knows them.
void preload_from_wheels() {
  for (const char* stem : {"libcudart.so", "libnvJitLink.so", "libnvrtc.so", "libcublasLt.so",
                           "libcublas.so", "libcurand.so", "libcufft.so", "libcudnn.so"}) {
    for (const fs::path& root : python_path()) {
      for (const fs::path& package : list_folder(root / "nvidia")) {
        try {
          if (const auto file = library_in(package / "lib", stem))
            std::ignore = SharedLibrary(*file);
        } catch (const BackendError&) {
          continue;  // If the provider needs it, its own error says so.
        }
      }
    }
  }
}

void add_provider(const Library& ort, OrtSessionOptions* options, const cuda::Device& device,
                  CUstream stream, bool graphs) {
  static std::once_flag preloaded;
  std::call_once(preloaded, preload_from_wheels);
  const auto provider = ort.make(ort->ReleaseCUDAProviderOptions, ort->CreateCUDAProviderOptions);
  const std::string index = std::to_string(device.index);
  const std::array keys{"device_id", "enable_cuda_graph"};
  const std::array values{index.c_str(), graphs ? "1" : "0"};
  ort.check(
      ort->UpdateCUDAProviderOptions(provider.get(), keys.data(), values.data(), keys.size()));
  if (stream != nullptr) {
    ort.check(
        ort->UpdateCUDAProviderOptionsWithValue(provider.get(), "user_compute_stream", stream));
  }
  ort.check(ort->SessionOptionsAppendExecutionProvider_CUDA_V2(options, provider.get()),
            "cannot load its CUDA provider");
}

/// A graph replays fixed work, so it would give wrong answers or fail for these.
std::optional<std::string> data_dependence(const graph::OnnxModel& model) {
  for (const char* type :
       {"Compress", "If", "Loop", "NonMaxSuppression", "NonZero", "Scan", "Unique"}) {
    if (model.uses(type)) return fmt::format("the work of {} depends on the data", type);
  }
  for (const Port& input : model.signature.inputs) {
    if (input.use.sets_shapes) return fmt::format("the input {} sets shapes", quote(input.name));
  }
  return std::nullopt;
}

Handle<OrtSession> create_session(const Source& source, const cuda::Device& device,
                                  const CudaInstance& instance, const Reporter& reporter) {
  Library& ort = source.library();
  // The log is the only place where ONNX Runtime says which provider took which nodes.
  bool all_on_cpu = false;
  const auto subscription = ort.log().subscribe(reporter, [&](std::string_view line) {
    all_on_cpu |= contains(line, "All nodes placed on [CPUExecutionProvider]");
  });
  const auto options = source.session_options();
  ort.check(ort->SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_VERBOSE));
  add_provider(ort, options.get(), device, instance.stream.get(), !instance.graph_obstacle);
  auto session = source.create_session(options.get());
  if (all_on_cpu) {
    reject(
        "ONNX Runtime's CUDA provider runs none of this model's nodes, so its time would be the "
        "CPU's; use --backend tensorrt, or ort-cpu");
  }
  return session;
}

}  // namespace

void check_cuda_provider(const Library& ort, const cuda::Device& device) {
  const cuda::CurrentContext current(&device);
  const auto options = ort.make(ort->ReleaseSessionOptions, ort->CreateSessionOptions);
  try {
    add_provider(ort, options.get(), device, nullptr, false);
  } catch (const InputError& error) {
    fail("{}", error.what());
  }
}

CudaInstance create_cuda_instance(const Source& source, const cuda::Device& device,
                                  std::optional<std::string> obstacle, const Reporter& reporter) {
  CudaInstance instance{.graph_obstacle =
                            obstacle ? std::move(obstacle) : data_dependence(source.model())};
  try {
    instance.session = create_session(source, device, instance, reporter);
  } catch (const Error& error) {
    if (instance.graph_obstacle || !contains(lowercase(error.what()), "graph capture")) throw;
    instance.graph_obstacle = "ONNX Runtime runs some of the nodes on the CPU";
    instance.session = create_session(source, device, instance, reporter);
  }
  return instance;
}

}  // namespace trtdyno::ort
