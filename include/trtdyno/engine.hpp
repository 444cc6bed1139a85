#pragma once

#include <memory>
#include <vector>

#include "trtdyno/export.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/tensor.hpp"

namespace nvinfer1 {
class ICudaEngine;
}

namespace trtdyno {

namespace detail {
struct EngineData;
struct InferencerData;
}  // namespace detail

/// A model that is loaded on a backend and ready to run. Immutable and cheap to copy.
class TRTDYNO_API Engine {
 public:
  /// Loads an engine file, or builds an ONNX model for the shapes in `options.inputs` and loads it.
  static Engine load(const Model& model, const Options& options = {});
  /// Wraps an engine that the caller loaded, and that must outlive every use of the result.
  /// `options.backend` must name the TensorRT and the device that it was loaded with.
  static Engine adopt(nvinfer1::ICudaEngine& engine, const Options& options);

  std::vector<TensorInfo> inputs() const;
  std::vector<TensorInfo> outputs() const;
  /// The plan of a TensorRT engine.
  Model serialize() const;

 private:
  friend struct detail::Access;
  explicit Engine(std::shared_ptr<const detail::EngineData> data) : data_(std::move(data)) {}
  std::shared_ptr<const detail::EngineData> data_;
};

struct InferencerOptions {
  /// Returns the engine's debug tensors beside its outputs.
  bool debug_tensors = false;
};

/// Runs an engine for its outputs. Shapes may change between calls; buffers are reused.
/// Use one Inferencer from one thread at a time.
class TRTDYNO_API Inferencer {
 public:
  explicit Inferencer(const Engine& engine, const InferencerOptions& options = {});
  Inferencer(Inferencer&&) noexcept;
  Inferencer& operator=(Inferencer&&) noexcept;
  ~Inferencer();

  /// Every input must be given.
  TensorMap run(const TensorMap& inputs);

 private:
  std::unique_ptr<detail::InferencerData> data_;
};

}  // namespace trtdyno
