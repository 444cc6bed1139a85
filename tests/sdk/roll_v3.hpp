#pragma once

#include "sdk/roll.hpp"

// Roll through the plugin interface of release 10 and later, and of TensorRT-RTX.
namespace roll_plugin {

// NOLINTNEXTLINE(misc-multiple-inheritance): as TensorRT's interface asks
struct Roll final : IPluginV3, Named<IPluginV3OneCore>, IPluginV3OneBuild, IPluginV3OneRuntime {
  IPluginCapability* getCapabilityInterface(PluginCapabilityType type) noexcept override {
    if (type == PluginCapabilityType::kBUILD) return static_cast<IPluginV3OneBuild*>(this);
    if (type == PluginCapabilityType::kRUNTIME) return static_cast<IPluginV3OneRuntime*>(this);
    return static_cast<IPluginV3OneCore*>(this);
  }
  IPluginV3* clone() noexcept override { return new (std::nothrow) Roll; }
  IPluginV3* attachToContext(IPluginResourceContext*) noexcept override { return clone(); }
  int getNbOutputs() const noexcept override { return 1; }
  const PluginFieldCollection* getFieldsToSerialize() noexcept override { return &kNoFields; }
  int configurePlugin(const DynamicPluginTensorDesc*, int, const DynamicPluginTensorDesc*,
                      int) noexcept override {
    return 0;
  }
  int onShapeChange(const PluginTensorDesc*, int, const PluginTensorDesc*, int) noexcept override {
    return 0;
  }
  int getOutputDataTypes(DataType* outputs, int, const DataType* inputs,
                         int) const noexcept override {
    *outputs = *inputs;
    return 0;
  }
  int getOutputShapes(const DimsExprs* inputs, int, const DimsExprs*, int, DimsExprs* outputs, int,
                      IExprBuilder&) noexcept override {
    *outputs = *inputs;
    return 0;
  }
  bool supportsFormatCombination(int position, const DynamicPluginTensorDesc* all, int,
                                 int) noexcept override {
    return is_plain_float(all[position].desc);
  }
  int enqueue(const PluginTensorDesc* input, const PluginTensorDesc*, const void* const* inputs,
              void* const* outputs, void*, cudaStream_t stream) noexcept override {
    return roll(input->dims, *inputs, *outputs, stream);
  }
};

struct Creator final : Named<IPluginCreatorV3One> {
  const PluginFieldCollection* getFieldNames() noexcept override { return &kNoFields; }
  IPluginV3* createPlugin(const char*, const PluginFieldCollection*,
                          TensorRTPhase) noexcept override {
    return new (std::nothrow) Roll;
  }
};

inline Creator creator;
inline IPluginCreatorInterface* const kCreator = &creator;

}  // namespace roll_plugin
