#include "support/models.hpp"

#include <fmt/format.h>
#include <onnx/defs/parser.h>

#include <fstream>

#include "core/atomic_file.hpp"
#include "core/dtype.hpp"
#include "data/generate.hpp"

namespace trtdyno::test {
namespace {

onnx::ModelProto parse(const ModelText& text) {
  const std::string source =
      fmt::format(R"(<ir_version: {}, opset_import: ["" : {}, "test" : 1]> graph {})",
                  text.ir_version, text.opset, text.graph);
  onnx::ModelProto model;
  if (const auto status = onnx::OnnxParser::Parse(model, source.c_str()); !status.IsOK())
    throw std::logic_error(status.ErrorMessage());
  if (!contains(text.graph, "test.")) model.mutable_opset_import()->RemoveLast();
  for (auto& node : *model.mutable_graph()->mutable_node()) node.set_name(node.output(0) + "_node");
  for (const auto& [name, tensor] : text.weights) {
    auto& weight = *model.mutable_graph()->add_initializer();
    weight.set_name(name);
    weight.set_data_type(traits(tensor.dtype()).onnx);
    weight.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
    weight.set_raw_data(std::string(as_text(tensor.bytes())));
  }
  return model;
}

}  // namespace

std::string serialize(const ModelText& text) { return parse(text).SerializeAsString(); }

Model make_model(const ModelText& text) {
  const std::string bytes = serialize(text);
  return Model::from_bytes({as_bytes(bytes).begin(), as_bytes(bytes).end()});
}

void save_with_external_weights(const ModelText& text, const fs::path& path, std::uint64_t offset) {
  onnx::ModelProto model = parse(text);
  std::ofstream file(path.parent_path() / "weights.bin", std::ios::binary);
  file.seekp(static_cast<std::streamoff>(offset));
  for (auto& weight : *model.mutable_graph()->mutable_initializer()) {
    const auto add = [&](const std::string& key, const std::string& value) {
      auto& entry = *weight.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    };
    add("location", "weights.bin");
    add("offset", std::to_string(file.tellp()));
    add("length", std::to_string(weight.raw_data().size()));
    file << weight.raw_data();
    weight.clear_raw_data();
    weight.set_data_location(onnx::TensorProto::EXTERNAL);
  }
  write_atomically(path, model.SerializeAsString());
}

Tensor random_tensor(const Shape& shape, std::uint64_t seed, double scale) {
  Tensor tensor = data::generate_input({.name = "random"}, shape, seed);
  for (std::size_t index = 0; index < tensor.size(); ++index)
    tensor.set(index, scale * tensor.get(index));
  return tensor;
}

Tensor tensor_of(DType dtype, const Shape& shape, const std::vector<double>& values) {
  Tensor tensor(dtype, shape);
  for (std::size_t index = 0; index < values.size(); ++index) tensor.set(index, values[index]);
  return tensor;
}

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (std::size_t index = 0; index < values.size(); ++index) values[index] = tensor.get(index);
  return values;
}

ModelText conv_net(const std::string& batch) {
  return {fmt::format(R"((float[{0},3,16,16] x) => (float[{0},10] y) {{
                           c1 = Conv <pads = [1, 1, 1, 1]> (x, w1)
                           r1 = Relu(c1)
                           c2 = Conv(r1, w2)
                           pooled = GlobalAveragePool(c2)
                           flat = Flatten(pooled)
                           y = MatMul(flat, w3)
                         }})",
                      batch),
          {{"w1", random_tensor({32, 3, 3, 3}, 1, 0.3)},
           {"w2", random_tensor({32, 32, 3, 3}, 2, 0.1)},
           {"w3", random_tensor({32, 10}, 3)}}};
}

}  // namespace trtdyno::test
