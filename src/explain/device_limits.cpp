#include "explain/device_limits.hpp"

#include <onnx/onnx_pb.h>

#include <array>

#include "core/clock.hpp"
#include "graph/graph_index.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::explaining {
namespace {

/// Dense multiply-adds of one multiprocessor in a cycle, as NVIDIA's papers on each architecture
/// and its data sheets give them. GeForce cards have half the rate of 16 bits where they sum in
/// FP32.
struct Rates {
  std::string_view name;
  double fp32;
  double tf32;
  double half;
  double eight_bit;
};

constexpr auto kRates = std::to_array<Rates>({
    {"7.0", 64, 64, 512, 256},
    {"7.2", 64, 64, 512, 1024},
    {"7.5", 64, 64, 512, 1024},
    {"8.0", 64, 512, 1024, 2048},
    {"8.6", 128, 256, 512, 1024},
    {"8.7", 128, 512, 1024, 2048},
    {"8.9", 128, 256, 512, 1024},
    {"9.0", 128, 1024, 2048, 4096},
    {"10.0", 128, 2048, 4096, 8192},
    {"12.0", 128, 256, 512, 1024},
});

/// The least of several runs of `y = x op x`.
double seconds_for(runtime::Backend& backend, const std::string& op_type, std::int64_t side) {
  constexpr int kRuns = 8;
  onnx::ModelProto proto;
  proto.set_ir_version(8);
  proto.add_opset_import()->set_version(13);
  onnx::GraphProto& main = *proto.mutable_graph();
  main.set_name(op_type);
  *main.add_node() = graph::make_node(op_type, {"x", "x"}, "y");
  for (const auto& [port, name] : {std::pair{main.add_input(), "x"}, {main.add_output(), "y"}}) {
    port->set_name(name);
    auto& type = *port->mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::FLOAT);
    for (int axis = 0; axis < 2; ++axis) type.mutable_shape()->add_dim()->set_dim_value(side);
  }
  const Model model = runtime::model_of(graph::Graph(std::move(proto)));
  const auto session = backend.load(runtime::data_of(model), {})->open({});
  session->set_inputs({{"x", Tensor(DType::float32, {side, side})}});
  Nanos least = Nanos::max();
  for (int run = 0; run < kRuns; ++run) {
    session->submit();
    const runtime::Timestamps times = session->collect();
    least = std::min(least, times.compute_end - times.compute_start);
  }
  return to_ms(least) / 1000;
}

}  // namespace

DeviceLimits limits_of_gpu(const cuda::Device& gpu, bool tf32) {
  DeviceLimits limits{.source = "properties"};
  // Memory moves data on both edges of its clock.
  if (gpu.memory_clock_khz > 0)
    limits.bytes_per_s = 2 * 1e3 * gpu.memory_clock_khz * gpu.memory_bus_bits / 8;
  const Rates* const rates = find_named(kRates, gpu.capability);
  if (rates == nullptr) return limits;
  const double cycles = 1e3 * gpu.clock_khz * gpu.multiprocessors;
  limits.multiply_adds_per_s = {{"float32", cycles * (tf32 ? rates->tf32 : rates->fp32)},
                                {"float16", cycles * rates->half},
                                {"bfloat16", cycles * rates->half},
                                {"int8", cycles * rates->eight_bit},
                                {"float8_e4m3", cycles * rates->eight_bit}};
  return limits;
}

DeviceLimits measure_limits(runtime::Backend& backend) {
  constexpr std::int64_t kProductSide = 1024;
  // Its 144 MiB, read and written, pass any cache.
  constexpr std::int64_t kSumSide = 6144;
  return {.source = "measured",
          .bytes_per_s =
              2.0 * sizeof(float) * kSumSide * kSumSide / seconds_for(backend, "Add", kSumSide),
          .multiply_adds_per_s = {{"float32", 1.0 * kProductSide * kProductSide * kProductSide /
                                                  seconds_for(backend, "MatMul", kProductSide)}}};
}

}  // namespace trtdyno::explaining
