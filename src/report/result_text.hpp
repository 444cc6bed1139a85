#pragma once

#include <string>

#include "report/table.hpp"
#include "trtdyno/result.hpp"

// Phrases that several reports share. The whole of a result is trtdyno::to_text().
namespace trtdyno::report {

/// Whether at least one of so many timings lies beyond the percentile.
inline bool shows_percentile(double percentile, std::size_t count) {
  return static_cast<double>(count) * (100 - percentile) >= 100;
}

/// Rows of a label and a phrase.
Table summary_table(const Result& result);

/// "tensorrt 10.3.0 (NVIDIA H100)".
std::string describe_backend(const BackendIdentity& backend);
std::string describe_mode(const Result& result);

/// "0.3969 to 0.3975", rounded outwards, with enough digits to tell the two apart.
std::string format_interval(const Interval& interval);

}  // namespace trtdyno::report
