#include "prepare/inferencer.hpp"

#include <nanobind/ndarray.h>

#include "api.hpp"
#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/process_bound.hpp"

namespace trtdyno::python {
namespace {

using detail::InferencerData;
using BoundInferencer = ProcessBound<InferencerData>;
using Code = nb::dlpack::dtype_code;

nb::dlpack::dtype dlpack_type(DType dtype) {
  const DTypeTraits& about = traits(dtype);
  if (about.numpy.empty() && dtype != DType::bfloat16)
    reject("{} cannot travel by DLPack; use NumPy arrays", about.name);
  constexpr std::array kCodes{Code::Float, Code::Int, Code::UInt, Code::Bool};
  const Code code =
      dtype == DType::bfloat16 ? Code::Bfloat : kCodes.at(static_cast<std::size_t>(about.kind));
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(about.bits), 1};
}

runtime::DeviceTensor from_dlpack(const std::string& name, nb::handle capsule) {
  const auto array = std::make_shared<nb::ndarray<nb::ro, nb::device::cuda, nb::c_contig>>();
  if (!nb::try_cast(capsule, *array, false))
    reject("the input {} is not contiguous; call .contiguous() on it", quote(name));
  for (int place = 0; place <= static_cast<int>(DType::boolean); ++place) {
    const auto dtype = static_cast<DType>(place);
    if ((!traits(dtype).numpy.empty() || dtype == DType::bfloat16) &&
        dlpack_type(dtype) == array->dtype())
      return {dtype,
              {array->shape_ptr(), array->shape_ptr() + array->ndim()},
              array->device_id(),
              {array, const_cast<void*>(array->data())}};
  }
  reject("the input {} has a type that cannot travel by DLPack; use a NumPy array", quote(name));
}

nb::object to_dlpack(const runtime::DeviceTensor& tensor) {
  using Memory = std::shared_ptr<void>;
  const nb::capsule owner(new Memory(tensor.memory),
                          [](void* held) noexcept { delete static_cast<Memory*>(held); });
  const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
  return nb::cast(
      nb::ndarray<nb::array_api>(tensor.memory.get(), shape.size(), shape.data(), owner, nullptr,
                                 dlpack_type(tensor.dtype), nb::device::cuda::value, tensor.device),
      nb::rv_policy::reference);
}

nb::dict run(const BoundInferencer& self, const nb::dict& arrays, const nb::dict& capsules) {
  const TensorMap on_host = to_tensors(arrays);
  runtime::DeviceTensors on_device;
  for (const auto [name, capsule] : capsules)
    on_device[nb::cast<std::string>(name)] = from_dlpack(nb::cast<std::string>(name), capsule);
  const auto unlocked = [](const auto& work) {
    const WithoutGil released;
    return work();
  };
  if (on_device.empty()) {
    TensorMap outputs;
    unlocked([&] { self->run_into(on_host, outputs); });
    return from_tensors(outputs);
  }
  nb::dict outputs;
  for (const auto& [name, tensor] : unlocked([&] { return self->run(on_host, on_device); }))
    outputs[to_text(name)] = to_dlpack(tensor);
  return outputs;
}

nb::list describe(const std::vector<TensorInfo>& infos) {
  nb::list list;
  for (const auto& [name, dtype, shape] : infos)
    list.append(nb::make_tuple(to_text(name), std::string(to_string(dtype)), shape));
  return list;
}

}  // namespace

void define_inferencer(nb::module_& module) {
  nb::class_<BoundInferencer>(module, "Inferencer")
      .def("__init__",
           [](BoundInferencer* self, const Model& model, const cli::Settings& settings) {
             const NetworkEdits& edits = settings.options.recipe.edits;
             const LongCall call;
             const InferencerOptions options{edits.debug_unfused || !edits.debug_tensors.empty()};
             new (self) BoundInferencer(
                 std::make_unique<InferencerData>(Engine::load(model, settings.options), options));
           })
      .def("inputs", [](const BoundInferencer& self) { return describe(self->engine.inputs()); })
      .def("outputs", [](const BoundInferencer& self) { return describe(self->engine.outputs()); })
      .def("stream", [](const BoundInferencer& self) { return self->session->cuda_stream(); })
      .def("run", run);
}

}  // namespace trtdyno::python
