#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>

#include "core/signature.hpp"

namespace trtdyno::graph {

/// Describes a graph's input, output or inner value.
Port port_of(const onnx::ValueInfoProto& value);

/// The shapes of a model's values. Shape inference, which is slow to start, runs only when a
/// value's shape is not written in the model.
class ShapeTable {
 public:
  explicit ShapeTable(const onnx::ModelProto& model);

  /// Empty if unknown.
  Shape shape_of(const std::string& value);

 private:
  void collect(const onnx::ModelProto& model);

  const onnx::ModelProto* uninferred_;
  std::map<std::string, Shape> shapes_;
};

}  // namespace trtdyno::graph
