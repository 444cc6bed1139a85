#include "backends/onnxruntime/source.hpp"

#include "core/fail.hpp"
#include "rewrite/runnable.hpp"

namespace trtdyno::ort {
namespace {

const graph::OnnxModel& onnx_in(const runtime::ModelData& model) {
  if (!model.onnx) {
    reject(
        "{} is a TensorRT engine, which ONNX Runtime cannot run; give its ONNX model, or use "
        "--backend tensorrt or tensorrt-rtx",
        model.label());
  }
  return *model.onnx;
}

/// The operators that neither ONNX nor ONNX Runtime defines.
Names unknown_operators(const graph::OnnxModel& model) {
  Names unknown;
  for (const auto& [id, use] : model.operators) {
    const bool built_in =
        id.domain.starts_with("com.microsoft") || id.domain.starts_with("com.ms.");
    if (!built_in && !graph::is_standard_operator(id))
      unknown.push_back(graph::describe_use(id, use));
  }
  return unknown;
}

}  // namespace

Source::Source(Library& library, const runtime::ModelData& model, int threads, bool one_of_many)
    : library_(&library), model_(onnx_in(model)), threads_(threads), one_of_many_(one_of_many) {}

Handle<OrtSessionOptions> Source::session_options() const {
  const Library& ort = *library_;
  auto options = ort.make(ort->ReleaseSessionOptions, ort->CreateSessionOptions);
  ort.check(ort->SetIntraOpNumThreads(options.get(), threads_));
  ort.check(ort->SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_INFO));
  if (one_of_many_) {
    ort.check(ort->DisableCpuMemArena(options.get()));
    ort.check(ort->AddSessionConfigEntry(options.get(), "session.force_spinning_stop", "1"));
  }
  // Without VNNI, its default INT8 kernels add pairs of products in 16 bits, which saturates.
  // That is for uint8 values, and the remedy leaves a QLinearConv of int8 ones with no kernel.
  if (model_.quantised() && (model_.types.contains(DType::uint8) || !model_.uses("QLinearConv")))
    ort.check(ort->AddSessionConfigEntry(options.get(), "session.x64quantprecision", "1"));
  // Its fusions of Q/DQ take every scale for FP32 and every value for an integer, and make an
  // invalid graph of others.
  if (model_.quantised() &&
      (model_.types.contains(DType::float16) || model_.types.contains(DType::float8_e4m3)))
    ort.check(ort->AddSessionConfigEntry(options.get(), "session.disable_quant_qdq", "1"));
  // These drop a ReLU before any Q whose zero point is the lowest, which they take FP8's 0 for.
  if (model_.types.contains(DType::float8_e4m3))
    ort.check(ort->AddSessionConfigEntry(options.get(), "optimization.disable_specified_optimizers",
                                         "ReluQuantRewrite;ClipQuantRewrite"));
  return options;
}

Handle<OrtSession> Source::create_session(OrtSessionOptions* options) const {
  const Library& ort = *library_;
  const auto [bytes, path] = rewrite::runnable(model_);
  OrtSession* session = nullptr;
  try {
    ort.check(path.empty() ? ort->CreateSessionFromArray(ort.environment(), bytes.view().data(),
                                                         bytes.size(), options, &session)
                           : ort->CreateSession(ort.environment(), path.c_str(), options, &session),
              "cannot load the model");
  } catch (const InputError& error) {
    const Names unknown = unknown_operators(model_);
    if (unknown.empty()) throw;
    reject(
        "the model uses operators that ONNX does not define: {}. Export it with standard "
        "operators, or use --backend tensorrt with --plugin.\n  {}",
        join(unknown), error.what());
  }
  return {session, ort->ReleaseSession};
}

Handle<OrtRunOptions> Source::run_options() const {
  const Library& ort = *library_;
  auto options = ort.make(ort->ReleaseRunOptions, ort->CreateRunOptions);
  ort.check(ort->RunOptionsSetRunLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_WARNING));
  return options;
}

}  // namespace trtdyno::ort
