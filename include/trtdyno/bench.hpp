#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "trtdyno/engine.hpp"
#include "trtdyno/export.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno {

using Seconds = std::chrono::duration<double>;

/// A fixed amount of running. With both members set, both are minimums.
struct RunLength {
  std::optional<std::size_t> iterations;
  std::optional<Seconds> time;
};

struct MeasureOptions {
  /// By default, until the timings are steady.
  RunLength warmup;
  /// By default, until the median's interval is within `target_error`.
  RunLength length;
  /// The interval's wanted reach on either side, as a fraction of the median.
  double target_error = 0.005;
  /// Caps the warm-up and the length that are not fixed; 10 s by default.
  std::optional<Seconds> max_time;
  /// Times from the start of copy-in to the end of copy-out.
  bool copies = false;
  /// By default, on where capture works. True makes a failed capture an error.
  std::optional<bool> cuda_graph;
  /// Adds a separate pass that times each layer.
  bool profile_layers = false;
};

/// Builds or loads `model` and measures it. Once cancelled, returns what was measured, with
/// Status::interrupted.
TRTDYNO_API Result bench(const Model& model, const Options& options = {},
                         const MeasureOptions& measure = {});

/// Measures an engine that is already loaded.
TRTDYNO_API Result bench(const Engine& engine, const InputOptions& inputs = {},
                         const MeasureOptions& measure = {}, const Observer& observer = {});

}  // namespace trtdyno
