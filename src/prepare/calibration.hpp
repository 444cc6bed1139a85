#pragma once

#include "accuracy/range_file.hpp"
#include "prepare/samples.hpp"

namespace trtdyno::prepare {

inline bool has_calibration(const CalibrationOptions& options) {
  return !options.data.empty() || !options.cache.empty();
}

/// Rejects options that contradict each other, and a cache that can be neither read nor written.
void check_calibration(const CalibrationOptions& options);

/// How many samples a calibration reads at most.
std::size_t calibration_samples(const CalibrationOptions& options);

struct CalibrationRequest {
  /// In FP32, with no local functions.
  const Model& model;
  /// Of the model as the user has it.
  std::string model_hash;
  const CalibrationOptions& options;
  DType narrow;
  /// Not only those that Q/DQ need.
  bool every_value = false;
  /// To apply first. Nothing if the values must stay as they are.
  std::optional<graph::Divisors> divisors;
};

/// One pass over the samples, for the ranges of each of `types`.
std::vector<accuracy::Calibration> measure_ranges(const CalibrationRequest& request,
                                                  const std::vector<DType>& types,
                                                  const Samples& samples, const Reporter& reporter);

/// Takes the ranges from the cache where it fits. Otherwise runs the samples, and saves them there.
accuracy::Calibration calibrate(const CalibrationRequest& request, const Samples& samples,
                                const Reporter& reporter);

/// Runs `model` on the CPU with `values` among its outputs. Returns the number of samples.
std::size_t observe(const Model& model, const Names& values, const Samples& samples,
                    std::size_t most, const Reporter& reporter,
                    const std::function<void(const TensorMap& inputs, TensorMap outputs)>& visit);

/// The model's FP32 inputs, and the FP32 values that depend on them.
Names float_values(const graph::OnnxModel& model);

}  // namespace trtdyno::prepare
