#pragma once

#include "prepare/prepare.hpp"

namespace trtdyno::detail {

/// What stands behind an Inferencer.
struct InferencerData {
  InferencerData(Engine loaded, const InferencerOptions& options);

  /// `outputs` may hold an earlier run's, whose memory is used again.
  void run_into(const TensorMap& inputs, TensorMap& outputs) const;
  /// Inputs that are on the GPU are not copied, and the outputs stay there.
  runtime::DeviceTensors run(const TensorMap& on_host,
                             const runtime::DeviceTensors& on_device) const;

  Engine engine;
  std::unique_ptr<runtime::Session> session;
};

}  // namespace trtdyno::detail
