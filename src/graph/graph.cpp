#include "graph/graph.hpp"

#include <onnx/shape_inference/implementation.h>

#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "graph/scopes.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

/// A stored tensor is marked as external, with its weight's number under this key.
constexpr const char* kWeightKey = "#";

/// Narrow types use the low bytes of wider fields.
template <class Field>
Bytes pack(const Field& field, std::size_t width) {
  std::string bytes;
  for (const auto& value : field)
    bytes.append(reinterpret_cast<const char*>(&value), std::min(width, sizeof value));
  return Bytes::own(std::move(bytes));
}

Bytes typed_data(const onnx::TensorProto& tensor, std::size_t width) {
  if (!tensor.float_data().empty()) return pack(tensor.float_data(), width);
  if (!tensor.double_data().empty()) return pack(tensor.double_data(), width);
  if (!tensor.int64_data().empty()) return pack(tensor.int64_data(), width);
  return tensor.uint64_data().empty() ? pack(tensor.int32_data(), width)
                                      : pack(tensor.uint64_data(), width);
}

Shape shape_of(const onnx::TensorProto& tensor) {
  return {tensor.dims().begin(), tensor.dims().end()};
}

DType dtype_of(const onnx::TensorProto& tensor) {
  const auto dtype = dtype_from_onnx(tensor.data_type());
  if (!dtype) reject("the weight {} is no numeric tensor", quote(tensor.name()));
  return *dtype;
}

Bytes bytes_of(Tensor tensor) {
  const auto owner = std::make_shared<const Tensor>(std::move(tensor));
  return {owner->bytes(), owner};
}

}  // namespace

void clear_data(onnx::TensorProto& tensor) {
  onnx::TensorProto empty;
  empty.set_name(tensor.name());
  empty.set_data_type(tensor.data_type());
  *empty.mutable_dims() = tensor.dims();
  tensor = std::move(empty);
}

Graph::Weight Graph::Weight::of(const Bytes& data) {
  return {data.size(), [data] { return data; }};
}

Graph::Graph(onnx::ModelProto proto, bool external_weights)
    : proto_(std::make_unique<onnx::ModelProto>(std::move(proto))),
      weights_(std::make_shared<std::vector<Weight>>()),
      external_weights_(external_weights) {
  make_names_unique(*proto_->mutable_graph());
  for_each_tensor(*proto_, [&](onnx::TensorProto& tensor) {
    if (tensor.raw_data().size() > kLargestInside) {
      store(tensor, Weight::of(Bytes::own(std::move(*tensor.mutable_raw_data()))));
    } else if (tensor.ByteSizeLong() > 4 * kLargestInside && !tensor.has_raw_data() &&
               dtype_from_onnx(tensor.data_type()) &&
               tensor.data_location() != onnx::TensorProto::EXTERNAL) {
      store(tensor, Weight::of(typed_data(tensor, byte_size(dtype_of(tensor), {}))));
    }
  });
}

Graph::Graph(const Graph& other)
    : proto_(std::make_unique<onnx::ModelProto>(other.proto())),
      weights_(other.weights_),
      external_weights_(other.external_weights_),
      typed_(other.typed_) {}

Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;
Graph::~Graph() = default;

Graph Graph::with_proto(onnx::ModelProto proto) const {
  Graph graph{onnx::ModelProto()};
  graph.proto() = std::move(proto);
  graph.weights_ = weights_;
  return graph;
}

const Graph::Weight* Graph::weight_of(const onnx::TensorProto& tensor) const {
  if (tensor.external_data_size() != 1 || tensor.external_data(0).key() != kWeightKey)
    return nullptr;
  return &weights_->at(std::stoul(tensor.external_data(0).value()));
}

void Graph::store(onnx::TensorProto& tensor, Weight weight) {
  if (weights_.use_count() > 1) weights_ = std::make_shared<std::vector<Weight>>(*weights_);
  clear_data(tensor);
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  auto& entry = *tensor.add_external_data();
  entry.set_key(kWeightKey);
  entry.set_value(std::to_string(weights_->size()));
  weights_->push_back(std::move(weight));
}

Tensor Graph::read(const onnx::TensorProto& tensor) const {
  const DType dtype = dtype_of(tensor);
  if (const Weight* const weight = weight_of(tensor))
    return {dtype, shape_of(tensor), weight->load().view()};
  if (tensor.has_raw_data()) return {dtype, shape_of(tensor), as_bytes(tensor.raw_data())};
  return {dtype, shape_of(tensor), typed_data(tensor, byte_size(dtype, {})).view()};
}

void Graph::write(onnx::TensorProto& tensor, Tensor value) {
  tensor.set_data_type(traits(value.dtype()).onnx);
  tensor.mutable_dims()->Assign(value.shape().begin(), value.shape().end());
  clear_data(tensor);
  if (value.bytes().size() <= kLargestInside) {
    tensor.set_raw_data(std::string(as_text(value.bytes())));
  } else {
    store(tensor, Weight::of(bytes_of(std::move(value))));
  }
}

void Graph::derive(onnx::TensorProto& tensor, const onnx::TensorProto& source, DType dtype,
                   std::function<Tensor(Tensor)> change) {
  const Weight* const weight = weight_of(source);
  if (weight == nullptr) {
    write(tensor, change(read(source)));
    return;
  }
  const Shape shape = shape_of(source);
  Weight derived{byte_size(dtype, shape),
                 [from = dtype_of(source), shape, load = weight->load, change = std::move(change)] {
                   return bytes_of(change(Tensor(from, shape, load().view())));
                 }};
  tensor.set_data_type(traits(dtype).onnx);
  tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  store(tensor, std::move(derived));
}

void Graph::derive(onnx::TensorProto& tensor, const onnx::TensorProto& source, DType dtype) {
  derive(tensor, source, dtype, [dtype](const Tensor& values) { return cast(values, dtype); });
}

void Graph::infer_types() {
  if (std::exchange(typed_, true)) return;
  for_each_tensor(*proto_, [&](onnx::TensorProto& tensor) {
    const Weight* const weight = weight_of(tensor);
    if (weight == nullptr || weight->size > kLargestInside) return;
    const Bytes data = weight->load();
    clear_data(tensor);
    tensor.set_raw_data(std::string(data.text()));
  });
  try {
    onnx::shape_inference::InferShapes(*proto_);
  } catch (const std::runtime_error& error) {
    reject("the model's types cannot be inferred ({}); export it again", printable(error.what()));
  }
}

}  // namespace trtdyno::graph
