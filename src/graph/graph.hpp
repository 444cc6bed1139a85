#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/bytes.hpp"
#include "trtdyno/tensor.hpp"

namespace onnx {
class ModelProto;
class TensorProto;
}  // namespace onnx

namespace trtdyno::graph {

/// A model in memory, which is parsed once and which every pass works on.
///
/// No two values share a name, in whatever subgraphs they lie (see scopes.hpp). Large tensors are
/// outside the protobuf: in the file's bytes, in an external file, or as a function of another
/// tensor that runs at each read. So a copy is cheap, and a pass holds no weights.
class Graph {
 public:
  /// The data of one large tensor.
  struct Weight {
    std::size_t size = 0;
    std::function<Bytes()> load;

    static Weight of(const Bytes& data);
  };

  explicit Graph(onnx::ModelProto proto, bool external_weights = false);
  Graph(const Graph& other);
  Graph(Graph&&) noexcept;
  Graph& operator=(const Graph&) = delete;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  onnx::ModelProto& proto() { return *proto_; }
  const onnx::ModelProto& proto() const { return *proto_; }
  /// The user's file has its weights beside it, so a saved one has too.
  bool has_external_weights() const { return external_weights_; }
  /// A graph whose tensors are copies of this one's.
  Graph with_proto(onnx::ModelProto proto) const;

  /// Null for a tensor whose data is in the protobuf.
  const Weight* weight_of(const onnx::TensorProto& tensor) const;
  /// The tensor's data is `weight` from now on.
  void store(onnx::TensorProto& tensor, Weight weight);
  Tensor read(const onnx::TensorProto& tensor) const;
  /// Both set the type, the shape and the data, and keep the name.
  void write(onnx::TensorProto& tensor, Tensor value);
  /// `change` keeps the shape, gives `dtype`, and may be called later and from any thread.
  void derive(onnx::TensorProto& tensor, const onnx::TensorProto& source, DType dtype,
              std::function<Tensor(Tensor)> change);
  /// The same, for the nearest values of `dtype`.
  void derive(onnx::TensorProto& tensor, const onnx::TensorProto& source, DType dtype);

  /// Fills in the value_info by ONNX's inference, the first time. A pass then declares each value
  /// that it adds, or else calls forget_types().
  void infer_types();
  void forget_types() { typed_ = false; }

 private:
  std::unique_ptr<onnx::ModelProto> proto_;
  /// Shared between copies until one adds to it.
  std::shared_ptr<std::vector<Weight>> weights_;
  bool external_weights_;
  bool typed_ = false;
};

/// Shape inference reads only tensors of up to this many bytes, which stay in the protobuf.
inline constexpr std::size_t kLargestInside = 1024;

/// Leaves the name, the type and the shape.
void clear_data(onnx::TensorProto& tensor);

}  // namespace trtdyno::graph
