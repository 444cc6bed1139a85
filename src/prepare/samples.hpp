#pragma once

#include "data/sets/dataset.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno::prepare {

/// The inputs of a conversion's runs: the calibration data, or else the files that the user gave,
/// or else generated ones. A free batch is 1, unless `full_batches` asks for the options' own.
class Samples {
 public:
  /// Rejects calibration data that do not fit the model.
  Samples(const Model& model, const Options& options, Reporter reporter, bool full_batches = false);

  bool are_real() const { return real_; }
  /// Why there are none, as for a free dimension that has no default; empty if there are.
  const std::string& obstacle() const { return obstacle_; }
  const std::optional<Preprocessing>& preprocessing() const { return feed_.preprocessing; }

  /// Visits batches of at most `most` samples in all, and returns how many there were.
  std::size_t for_each(std::size_t most, const std::function<void(const TensorMap&)>& visit) const;
  /// Of the contents that for_each() gives.
  std::string hash(std::size_t most) const;

 private:
  Signature signature_;
  Reporter reporter_;
  std::unique_ptr<data::Dataset> set_;
  data::Feed feed_;
  std::optional<data::InputPlan> plan_;
  bool real_ = false;
  std::string obstacle_;
};

/// An ONNX model on the CPU, for inputs of any shape. Its own notes are dropped.
Engine load_on_cpu(const Model& model, const Reporter& reporter);

/// `inputs` in the floating-point types that `engine` takes.
TensorMap typed_for(const Engine& engine, TensorMap inputs);

}  // namespace trtdyno::prepare
