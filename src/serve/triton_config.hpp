#pragma once

#include <string>
#include <vector>

#include "core/signature.hpp"
#include "trtdyno/result/serving.hpp"

namespace trtdyno::serve {

struct WarmupSample {
  std::int64_t batch = 1;
  /// Each input's shape, with its batch, and its file in the folder `warmup`.
  std::map<std::string, std::pair<Shape, std::string>> inputs;
};

struct TritonModel {
  std::string name;
  Signature signature;
  Serving serving;
  /// An engine's, all of which the instances get.
  std::size_t profiles = 0;
  /// The tensors that an engine keeps in a format of its own.
  Names non_linear;
  bool on_gpu = true;
  /// The output that has a score for each class, and the file with their names.
  std::pair<std::string, std::string> labels;
  std::vector<WarmupSample> warmup;
};

/// Rejects a port whose type or rank Triton cannot describe.
void check_servable(const Signature& signature);

/// config.pbtxt, as Triton's model_config.proto has it.
std::string triton_config(const TritonModel& model);

}  // namespace trtdyno::serve
