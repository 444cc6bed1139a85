#pragma once

#include <NvInfer.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <new>

// What both forms of the Roll plugin share.
namespace roll_plugin {

using namespace nvinfer1;

/// The library links neither TensorRT nor CUDA; its host has opened both.
template <class Function>
Function* function_in(const char* library, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(::dlopen(library, RTLD_NOW | RTLD_NOLOAD), name));
}

inline int roll(const Dims& shape, const void* input, void* output, cudaStream_t stream) {
  auto* const copy = function_in<int(void*, const void*, std::size_t, cudaStream_t)>(
      "libcuda.so.1", "cuMemcpyDtoDAsync_v2");
  std::size_t count = 1;
  for (int axis = 0; axis < shape.nbDims; ++axis) count *= static_cast<std::size_t>(shape.d[axis]);
  const auto* const from = static_cast<const float*>(input);
  auto* const to = static_cast<float*>(output);
  return copy(to, from + 1, (count - 1) * sizeof(float), stream) +
         copy(to + count - 1, from, sizeof(float), stream);
}

inline bool is_plain_float(const PluginTensorDesc& tensor) {
  return tensor.type == DataType::kFLOAT && tensor.format == TensorFormat::kLINEAR;
}

inline const PluginFieldCollection kNoFields{};

template <class Base>
struct Named : Base {
  const char* getPluginName() const noexcept override { return "Roll"; }
  const char* getPluginVersion() const noexcept override { return "1"; }
  const char* getPluginNamespace() const noexcept override { return ""; }
};

}  // namespace roll_plugin
