#include "graph/serialise.hpp"

#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/memory.hpp"
#include "core/scratch_folder.hpp"
#include "core/text.hpp"
#include "graph/traversal.hpp"

namespace trtdyno::graph {
namespace {

constexpr std::size_t kMostInOneFile = 2'000'000'000;
constexpr std::size_t kWeightAlignment = 4096;

/// Bytes, and then perhaps a weight.
struct Piece {
  std::string head;
  const Graph::Weight* weight = nullptr;
};

using Pieces = std::vector<Piece>;

std::size_t size_of(const Pieces& pieces) {
  std::size_t size = 0;
  for (const auto& [head, weight] : pieces)
    size += head.size() + (weight != nullptr ? weight->size : 0);
  return size;
}

ByteSource bytes_in(const Pieces& pieces) {
  return [&pieces](const ByteSink& sink) {
    for (const auto& [head, weight] : pieces) {
      sink(as_bytes(head));
      if (weight != nullptr) sink(weight->load().view());
    }
  };
}

/// What protobuf puts before a field of `length` bytes.
std::string field_head(int number, std::size_t length) {
  using google::protobuf::io::CodedOutputStream;
  std::array<std::uint8_t, 16> bytes{};
  const auto tag = static_cast<std::uint32_t>(number) << 3U | 2U;
  std::uint8_t* const end = CodedOutputStream::WriteVarint64ToArray(
      length, CodedOutputStream::WriteVarint32ToArray(tag, bytes.data()));
  return {bytes.data(), end};
}

bool fits_in_one_file(const Graph& graph) {
  std::size_t total = graph.proto().ByteSizeLong();
  for_each_tensor(graph.proto(), [&](const onnx::TensorProto& tensor) {
    if (const Graph::Weight* const weight = graph.weight_of(tensor)) total += weight->size;
  });
  return total <= kMostInOneFile;
}

/// A message's fields may come in any order, so the main graph's weights are added at its end.
Pieces with_weights_inside(const Graph& graph) {
  onnx::ModelProto model = graph.proto();
  google::protobuf::RepeatedPtrField<onnx::TensorProto> initialisers;
  initialisers.Swap(model.mutable_graph()->mutable_initializer());
  for_each_tensor(model, [&](onnx::TensorProto& tensor) {
    if (const Graph::Weight* const weight = graph.weight_of(tensor)) {
      clear_data(tensor);
      tensor.set_raw_data(std::string(weight->load().text()));
    }
  });
  Pieces pieces{{model.graph().SerializeAsString()}};
  for (onnx::TensorProto& tensor : initialisers) {
    const Graph::Weight* const weight = graph.weight_of(tensor);
    if (weight != nullptr) clear_data(tensor);
    std::string fields = tensor.SerializeAsString();
    const std::size_t data = weight != nullptr ? weight->size : 0;
    if (weight != nullptr) fields += field_head(onnx::TensorProto::kRawDataFieldNumber, data);
    pieces.push_back(
        {field_head(onnx::GraphProto::kInitializerFieldNumber, fields.size() + data) + fields,
         weight});
  }
  model.clear_graph();
  pieces.front().head.insert(
      0,
      model.SerializeAsString() + field_head(onnx::ModelProto::kGraphFieldNumber, size_of(pieces)));
  return pieces;
}

/// Returns the bytes of `path`.
std::string save_with_weights_outside(const Graph& graph, const fs::path& path) {
  const fs::path file = path.string() + ".data";
  onnx::ModelProto model = graph.proto();
  Pieces pieces;
  std::size_t size = 0;
  for_each_tensor(model, [&](onnx::TensorProto& tensor) {
    const Graph::Weight* const weight = graph.weight_of(tensor);
    if (weight == nullptr) return;
    const std::size_t padding = (kWeightAlignment - size % kWeightAlignment) % kWeightAlignment;
    tensor.clear_external_data();
    for (const auto& [key, value] : {std::pair{"location", file.filename().string()},
                                     {"offset", std::to_string(size + padding)},
                                     {"length", std::to_string(weight->size)}}) {
      auto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    pieces.push_back({std::string(padding, '\0'), weight});
    size += padding + weight->size;
  });
  std::string bytes = model.SerializeAsString();
  write_with_data(path, as_bytes(bytes), file, bytes_in(pieces));
  return bytes;
}

}  // namespace

Serialised serialise(const Graph& graph) {
  if (!fits_in_one_file(graph)) {
    const auto owner = std::make_shared<std::pair<ScratchFolder, std::string>>();
    const fs::path path = owner->first.path() / "model.onnx";
    owner->second = save_with_weights_outside(graph, path);
    return {{as_bytes(owner->second), owner}, path};
  }
  const Pieces pieces = with_weights_inside(graph);
  require_memory(size_of(pieces), [] { return "the model"; });
  std::string bytes;
  bytes.reserve(size_of(pieces));
  bytes_in(pieces)([&](ByteView part) { bytes += as_text(part); });
  return {Bytes::own(std::move(bytes))};
}

void save(const Graph& graph, const fs::path& path) {
  if (graph.has_external_weights() || !fits_in_one_file(graph)) {
    save_with_weights_outside(graph, path);
  } else {
    write_in_pieces(path, bytes_in(with_weights_inside(graph)));
  }
}

}  // namespace trtdyno::graph
