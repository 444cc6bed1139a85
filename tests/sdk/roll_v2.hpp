#pragma once

#include "sdk/roll.hpp"

// Roll through the plugin interface of release 8.
namespace roll_plugin {

struct Roll final : IPluginV2DynamicExt {
  const char* getPluginType() const noexcept override { return "Roll"; }
  const char* getPluginVersion() const noexcept override { return "1"; }
  const char* getPluginNamespace() const noexcept override { return ""; }
  IPluginV2DynamicExt* clone() const noexcept override { return new (std::nothrow) Roll; }
  void destroy() noexcept override { delete this; }
  int getNbOutputs() const noexcept override { return 1; }
  int initialize() noexcept override { return 0; }
  void terminate() noexcept override {}
  std::size_t getSerializationSize() const noexcept override { return 1; }
  void serialize(void* buffer) const noexcept override { *static_cast<char*>(buffer) = 0; }
  void setPluginNamespace(const char*) noexcept override {}
  DataType getOutputDataType(int, const DataType* inputs, int) const noexcept override {
    return *inputs;
  }
  DimsExprs getOutputDimensions(int, const DimsExprs* inputs, int,
                                IExprBuilder&) noexcept override {
    return *inputs;
  }
  bool supportsFormatCombination(int position, const PluginTensorDesc* all, int,
                                 int) noexcept override {
    return is_plain_float(all[position]);
  }
  void configurePlugin(const DynamicPluginTensorDesc*, int, const DynamicPluginTensorDesc*,
                       int) noexcept override {}
  std::size_t getWorkspaceSize(const PluginTensorDesc*, int, const PluginTensorDesc*,
                               int) const noexcept override {
    return 0;
  }
  int enqueue(const PluginTensorDesc* input, const PluginTensorDesc*, const void* const* inputs,
              void* const* outputs, void*, cudaStream_t stream) noexcept override {
    return roll(input->dims, *inputs, *outputs, stream);
  }
};

struct Creator final : Named<IPluginCreator> {
  const PluginFieldCollection* getFieldNames() noexcept override { return &kNoFields; }
  IPluginV2* createPlugin(const char*, const PluginFieldCollection*) noexcept override {
    return new (std::nothrow) Roll;
  }
  IPluginV2* deserializePlugin(const char*, const void*, std::size_t) noexcept override {
    return new (std::nothrow) Roll;
  }
  void setPluginNamespace(const char*) noexcept override {}
};

inline Creator creator;
inline IPluginCreator* const kCreator = &creator;

}  // namespace roll_plugin
