#pragma once

#include <string>

#include "core/files.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/tensor.hpp"

// Small ONNX models, written in ONNX's own text syntax.
namespace trtdyno::test {

struct ModelText {
  /// `(inputs) => (outputs) { nodes }`, and any functions after it.
  std::string graph;
  /// Become initialisers.
  TensorMap weights;
  int opset = 13;
  int ir_version = 8;
};

/// Each node is named for its first output, with "_node" added.
std::string serialize(const ModelText& text);
Model make_model(const ModelText& text);
/// Writes the model to `path` and its weights to "weights.bin" beside it, after `offset` bytes.
void save_with_external_weights(const ModelText& text, const fs::path& path,
                                std::uint64_t offset = 0);

/// Uniform in [-scale, scale].
Tensor random_tensor(const Shape& shape, std::uint64_t seed = 0, double scale = 1);
Tensor tensor_of(DType dtype, const Shape& shape, const std::vector<double>& values);
std::vector<double> values_of(const Tensor& tensor);

/// x: float[batch,3,16,16], two convolutions ("c1", "r1", "c2") and a classifier, y:
/// float[batch,10].
ModelText conv_net(const std::string& batch = "batch");

}  // namespace trtdyno::test
