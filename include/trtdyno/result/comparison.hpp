#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "trtdyno/result/interval.hpp"

namespace trtdyno {

enum class Verdict { faster, slower, equivalent, undecided };

struct Comparison {
  std::string baseline;  ///< The ids of two results.
  std::string candidate;
  Verdict verdict = Verdict::undecided;  ///< Of the candidate.
  double margin = 0;
  std::size_t pairs = 0;
  std::optional<double> speedup;  ///< The baseline's latency over the candidate's.
  std::optional<Interval> speedup_interval;
};

}  // namespace trtdyno
