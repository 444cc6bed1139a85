#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/session.hpp"

namespace trtdyno::tensorrt {

/// Gathers what TensorRT's profiler reports. A layer in a loop reports many times in one inference,
/// and a layer in a branch may not report at all.
class LayerRecorder {
 public:
  void begin_inference() { ++inferences_; }

  void record(const std::string& layer, double ms) {
    const auto [position, fresh] = positions_.emplace(layer, layers_.size());
    if (fresh) layers_.push_back({.name = layer});
    std::vector<double>& times = layers_[position->second].ms;
    times.resize(inferences_);
    times.back() += ms;
  }

  std::vector<runtime::LayerSamples> layers() const {
    std::vector<runtime::LayerSamples> layers = layers_;
    for (auto& layer : layers) layer.ms.resize(inferences_);
    return layers;
  }

 private:
  std::size_t inferences_ = 0;
  std::map<std::string, std::size_t> positions_;
  std::vector<runtime::LayerSamples> layers_;
};

}  // namespace trtdyno::tensorrt
