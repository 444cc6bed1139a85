#pragma once

#include <optional>
#include <string>

#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/measure.hpp"

namespace trtdyno {

/// One of several models that are measured together. Its own observer follows its build and hears
/// its warnings; the call's observer follows the measurement, and can cancel it.
struct Job {
  Model model;
  Options options;
  MeasureOptions measure;
  /// For the results; by default the model's file name.
  std::string name;
};

struct CompareOptions {
  /// Speeds that differ by less than this fraction are equivalent.
  double margin = 0.01;
  /// What is still open by then is undecided; 10 s for each candidate by default.
  std::optional<Seconds> max_time;
};

}  // namespace trtdyno
