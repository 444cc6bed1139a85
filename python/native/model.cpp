#include "api.hpp"
#include "core/cast.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "remote.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::python {
namespace {

Bytes bytes_of(nb::handle buffer) { return to_bytes(nb::borrow(buffer)).value_or(Bytes()); }

nb::tuple from_tensor(const Tensor& tensor) {
  if (traits(tensor.dtype()).numpy.empty())
    return from_tensor(cast(tensor, is_floating(tensor.dtype()) ? DType::float32 : DType::int8));
  return nb::make_tuple(std::string(to_string(tensor.dtype())), tensor.shape(),
                        nb::bytearray(tensor.bytes().data(), tensor.bytes().size()));
}

Model open_model(nb::handle source, nb::handle weights_folder) {
  if (PyObject_CheckBuffer(source.ptr()) == 0) {
    const fs::path path = to_path(source);
    const WithoutGil unlocked;
    return Model::from_file(path);
  }
  const Bytes bytes = bytes_of(source);
  return Model::from_bytes({bytes.view().begin(), bytes.view().end()},
                           weights_folder.is_none() ? "" : to_path(weights_folder));
}

nb::dict shapes_of(const Model& model) {
  nb::dict shapes;
  if (const auto& onnx = runtime::data_of(model).onnx) {
    for (const Port& input : onnx->signature.inputs) shapes[to_text(input.name)] = input.shape;
  }
  return shapes;
}

}  // namespace

fs::path to_path(nb::handle path) {
  const NativeCall call;
  return bytes_of(nb::module_::import_("os").attr("fsencode")(path)).text();
}

Tensor to_tensor(nb::handle parts) {
  return {parse_dtype(nb::cast<std::string>(parts[0])), nb::cast<Shape>(parts[1]),
          bytes_of(parts[2]).view()};
}

TensorMap to_tensors(const nb::dict& tensors) {
  TensorMap converted;
  for (const auto [name, parts] : tensors)
    converted.emplace(nb::cast<std::string>(name), to_tensor(parts));
  return converted;
}

nb::dict from_tensors(const TensorMap& tensors) {
  nb::dict converted;
  for (const auto& [name, tensor] : tensors) converted[to_text(name)] = from_tensor(tensor);
  return converted;
}

void define_model(nb::module_& module) {
  nb::class_<Model>(module, "Model",
                    "An ONNX model or a TensorRT engine, from a path or from bytes.")
      .def(
          "__init__",
          [](Model* self, nb::handle source, nb::handle folder) {
            new (self) Model(open_model(source, folder));
          },
          nb::arg("source"), nb::arg("weights_folder") = nb::none())
      .def_prop_ro("is_engine", &Model::is_engine)
      .def("__bytes__",
           [](const Model& model) { return nb::bytes(model.bytes().data(), model.bytes().size()); })
      .def(
          "save",
          [](const Model& model, nb::handle path) {
            const fs::path target = to_path(path);
            const WithoutGil unlocked;
            model.save(target);
          },
          nb::arg("path"));
  module.def("input_shapes", shapes_of);
  module.def("file_name", [](const Model& model) {
    return to_text(runtime::data_of(model).path.filename().string());
  });
}

}  // namespace trtdyno::python
