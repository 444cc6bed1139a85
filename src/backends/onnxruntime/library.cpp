#include "backends/onnxruntime/library.hpp"

#include <cstdlib>
#include <map>
#include <mutex>

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/library_search.hpp"

namespace trtdyno::ort {
namespace {

// The oldest API that has all we call, so that JetPack 5's ONNX Runtime serves.
constexpr std::uint32_t kApiVersion = 18;

const OrtApiBase& base_of(const SharedLibrary& library) {
  return *library.get<const OrtApiBase*()>("OrtGetApiBase")();
}

void check_library(const SharedLibrary& library, bool cuda) {
  const std::string version = base_of(library).GetVersionString();
  if (::strverscmp(version.c_str(), "1.18") < 0) {
    fail("{} is ONNX Runtime {}, and 1.18 or later is needed", library.path().string(), version);
  }
  std::error_code ignored;
  const fs::path provider = "libonnxruntime_providers_cuda.so";
  if (cuda && !path_exists(library.path().parent_path() / provider) &&
      !path_exists(fs::canonical(library.path(), ignored).parent_path() / provider)) {
    fail("ONNX Runtime {} at {} has no CUDA provider", version, library.path().string());
  }
}

void forward_log(void* log, OrtLoggingLevel severity, const char* /*category*/, const char* /*id*/,
                 const char* /*location*/, const char* message) {
  using runtime::LogLevel;
  LogLevel level = LogLevel::error;
  if (severity == ORT_LOGGING_LEVEL_WARNING) level = LogLevel::warning;
  if (severity == ORT_LOGGING_LEVEL_INFO) level = LogLevel::info;
  if (severity == ORT_LOGGING_LEVEL_VERBOSE) level = LogLevel::verbose;
  static_cast<runtime::BackendLog*>(log)->write(level, message);
}

bool means_out_of_memory(const std::string& message) {
  const std::string text = lowercase(message);
  return contains(text, "bad_alloc") || contains(text, "failed to allocate") ||
         contains(text, "out of memory");
}

}  // namespace

Library& Library::open(bool cuda, const fs::path& given) {
  // Without this, its release builds store a device ID and call their maker as they start, which
  // is before DisableTelemetryEvents can be called.
  static std::once_flag silenced;
  std::call_once(silenced, [] { ::setenv("ORT_DISABLE_TELEMETRY", "1", 0); });
  const SharedLibrary found =
      find_library({.title = "ONNX Runtime",
                    .variable = "TRTDYNO_ONNXRUNTIME",
                    .given = given,
                    .stem = "libonnxruntime.so",
                    .system_names = {"libonnxruntime.so.1", "libonnxruntime.so"},
                    .python_folders = {"onnxruntime/capi"},
                    .embedded = true},
                   [&](const SharedLibrary& library) { check_library(library, cuda); });
  // Never freed: releasing the environment at exit races with the library's own destructors.
  static std::mutex mutex;
  static auto& libraries = *new std::map<const OrtApiBase*, Library*>();
  const std::scoped_lock lock(mutex);
  Library*& library = libraries[&base_of(found)];
  if (library == nullptr) library = new Library(base_of(found), found.path());
  return *library;
}

Library::Library(const OrtApiBase& base, fs::path path)
    : api_(base.GetApi(kApiVersion)), version_(base.GetVersionString()), path_(std::move(path)) {
  check(api_->CreateEnvWithCustomLogger(forward_log, &log_, ORT_LOGGING_LEVEL_WARNING, "trtdyno",
                                        &environment_));
  check(api_->DisableTelemetryEvents(environment_));
}

void Library::check(OrtStatus* status, std::string_view doing) const {
  if (status == nullptr) return;
  const OrtErrorCode code = api_->GetErrorCode(status);
  const std::string message = printable_lines(trim(api_->GetErrorMessage(status)));
  api_->ReleaseStatus(status);
  if (means_out_of_memory(message)) {
    fail("ONNX Runtime ran out of memory; use a smaller batch or shape: {}", message);
  }
  const bool device_fault = contains(message, "CUDA") || contains(message, "CUDNN") ||
                            contains(message, "CUBLAS") || contains(message, "shared object");
  if (device_fault || code == ORT_EP_FAIL || code == ORT_ENGINE_ERROR)
    fail("ONNX Runtime {}: {}", doing, message);
  reject("ONNX Runtime {}: {}", doing, message);
}

Handle<OrtValue> Library::wrap(const TensorInfo& tensor, void* address,
                               const OrtMemoryInfo* where) const {
  const auto type = static_cast<ONNXTensorElementDataType>(traits(tensor.dtype).onnx);
  return make(api_->ReleaseValue, api_->CreateTensorWithDataAsOrtValue, where, address,
              byte_size(tensor.dtype, tensor.shape), tensor.shape.data(), tensor.shape.size(),
              type);
}

TensorInfo Library::describe(const std::string& name, OrtValue* value) const {
  const auto info = make(api_->ReleaseTensorTypeAndShapeInfo, api_->GetTensorTypeAndShape, value);
  ONNXTensorElementDataType type{};
  check(api_->GetTensorElementType(info.get(), &type));
  const auto dtype = dtype_from_onnx(type);
  if (!dtype)
    reject("the output {} is no numeric tensor; export the model without it", quote(name));
  std::size_t rank = 0;
  check(api_->GetDimensionsCount(info.get(), &rank));
  Shape shape(rank);
  check(api_->GetDimensions(info.get(), shape.data(), rank));
  return {name, *dtype, shape};
}

void* Library::address_of(OrtValue* value) const {
  void* address = nullptr;
  check(api_->GetTensorMutableData(value, &address));
  return address;
}

}  // namespace trtdyno::ort
