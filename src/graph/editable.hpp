#pragma once

#include <onnx/onnx_pb.h>

#include <unordered_map>

#include "graph/onnx_model.hpp"

namespace trtdyno::graph {

/// A model that is being rewritten. Its large tensors are kept outside the protobuf, which is
/// therefore cheap to copy and not limited to 2 GB.
class Editable {
 public:
  explicit Editable(const OnnxModel& model);

  onnx::ModelProto& proto() { return proto_; }
  const onnx::ModelProto& proto() const { return proto_; }

  Tensor read(const onnx::TensorProto& tensor) const;
  /// Sets the type, the shape and the data, and keeps the name.
  void write(onnx::TensorProto& tensor, Tensor value);

  /// Adds what shape inference finds to the graphs' value_info.
  void infer_types();

  /// The weights are external if they were, or if they have to be.
  Rewritten finish() &&;
  /// The same, to `path` and, for external weights, to `path` + ".data".
  void save(const fs::path& path) &&;

 private:
  Bytes data_of(const onnx::TensorProto& tensor) const;
  void keep_outside(onnx::TensorProto& tensor, Bytes data);
  bool needs_data_file() const;
  void move_weights_inside();
  void move_weights_to(const fs::path& file);

  onnx::ModelProto proto_;
  fs::path folder_;
  bool had_files_;
  bool wrote_weights_ = false;
  std::vector<Bytes> kept_;
  mutable std::unordered_map<std::string, Bytes> files_;
};

}  // namespace trtdyno::graph
