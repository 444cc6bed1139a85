#pragma once

#include "core/files.hpp"
#include "graph/precision/conversion.hpp"

namespace trtdyno::accuracy {

/// Calibrated ranges. TensorRT's cache holds only `ranges`. See docs/formats.md.
struct Calibration {
  graph::Ranges ranges;
  std::string method;
  std::optional<std::size_t> samples;
  std::string model_hash;
  /// Of the samples and the method's settings.
  std::string data_hash;
};

/// Reads either format, by its content. Rejects any other file, and a later format.
Calibration read_calibration(const fs::path& path);

/// JSON if the name ends in ".json", and otherwise TensorRT's cache.
void write_calibration(const fs::path& path, const Calibration& calibration);

}  // namespace trtdyno::accuracy
