#pragma once

#include <onnxruntime_c_api.h>

#include <memory>
#include <string>

#include "core/files.hpp"
#include "runtime/backend_log.hpp"
#include "trtdyno/tensor.hpp"

namespace trtdyno::ort {

template <class Object>
using Handle = std::unique_ptr<Object, void (*)(Object*)>;

/// One ONNX Runtime library and its environment, which last as long as the process.
class Library {
 public:
  /// Finds and opens a library, one with the CUDA provider if `cuda`. `given` is from --library.
  static Library& open(bool cuda, const fs::path& given);

  const OrtApi* operator->() const { return api_; }
  OrtEnv* environment() const { return environment_; }
  const std::string& version() const { return version_; }
  const fs::path& path() const { return path_; }
  runtime::BackendLog& log() { return log_; }

  /// Takes over `status`. Throws InputError if it blames the model or the inputs, else
  /// BackendError.
  void check(OrtStatus* status, std::string_view doing = "failed") const;

  /// Calls a function whose last argument receives a new object.
  template <class Object, class Create, class... Arguments>
  Handle<Object> make(void (*release)(Object*), Create create, Arguments... arguments) const {
    Object* object = nullptr;
    check(create(arguments..., &object));
    return {object, release};
  }

  /// A tensor over memory that the caller owns.
  Handle<OrtValue> wrap(const TensorInfo& tensor, void* address, const OrtMemoryInfo* where) const;
  TensorInfo describe(const std::string& name, OrtValue* value) const;
  void* address_of(OrtValue* value) const;

 private:
  Library(const OrtApiBase& base, fs::path path);

  const OrtApi* api_;
  std::string version_;
  fs::path path_;
  runtime::BackendLog log_{"ONNX Runtime"};
  OrtEnv* environment_ = nullptr;
};

}  // namespace trtdyno::ort
