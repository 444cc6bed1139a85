#pragma once

#include "prepare/prepare.hpp"

namespace trtdyno::detail {

/// What stands behind an Inferencer.
struct InferencerData {
  InferencerData(Engine loaded, const InferencerOptions& options);

  TensorMap run(const TensorMap& inputs) const;
  /// Inputs that are on the GPU are not copied, and the outputs stay there.
  runtime::DeviceTensors run(const TensorMap& on_host,
                             const runtime::DeviceTensors& on_device) const;

  Engine engine;
  std::unique_ptr<runtime::Session> session;
};

}  // namespace trtdyno::detail
