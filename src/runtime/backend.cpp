#include "runtime/backend.hpp"

#include "core/fail.hpp"
#include "runtime/recipe_options.hpp"

namespace trtdyno::runtime {
namespace {

[[noreturn]] void reject_planless() {
  reject("ONNX Runtime has no engine files; use --backend tensorrt or tensorrt-rtx");
}

[[noreturn]] void reject_device_tensors() {
  reject("this backend runs on the CPU; give NumPy arrays, or use a GPU backend");
}

}  // namespace

void Session::set_device_inputs(const TensorMap& /*on_host*/, const DeviceTensors& /*on_device*/) {
  reject_device_tensors();
}

std::uintptr_t Session::cuda_stream() const { reject_device_tensors(); }

DeviceTensors Session::device_outputs() { reject_device_tensors(); }

Bytes Engine::serialize() const { reject_planless(); }

EngineDetails Engine::details() const { reject_planless(); }

void Backend::check(const Recipe& recipe, const graph::OnnxModel* /*model*/) const {
  auto options = options_of(recipe);
  if (recipe.precision == "fp32") options.erase("precision");
  if (options.empty()) return;
  reject(
      "{} cannot honour {}, which TensorRT's builder takes; leave that out, or use --backend "
      "tensorrt",
      identity().name, spell_options(options));
}

std::string Backend::fingerprint(const Recipe& /*recipe*/) const { reject_planless(); }

std::unique_ptr<Network> Backend::create_network(const graph::OnnxModel* /*model*/,
                                                 const Recipe& /*recipe*/) {
  reject_planless();
}

std::shared_ptr<const Engine> Backend::adopt(nvinfer1::ICudaEngine& /*engine*/) {
  reject_planless();
}

void Session::carry_over(const std::vector<Carried>& /*carried*/, const TensorMap& /*fresh*/) {
  fail("this session keeps no outputs for the next inference");
}

Tensor Session::last_position(const std::string& output) { return outputs().at(output); }

}  // namespace trtdyno::runtime
