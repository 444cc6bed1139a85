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
  /// The ranges hold only once these are applied.
  graph::Divisors divisors;
};

/// Reads either format, by its content. Rejects any other file, and a later format.
Calibration read_calibration(const fs::path& path);

/// Whether the name ends in ".json". Any other is written as TensorRT's cache.
bool is_own_format(const fs::path& path);
void write_calibration(const fs::path& path, const Calibration& calibration);

}  // namespace trtdyno::accuracy
