#pragma once

#include <filesystem>

#include "trtdyno/accuracy.hpp"
#include "trtdyno/benchmarker.hpp"
#include "trtdyno/options/tune.hpp"

namespace trtdyno {

/// Searches for the fastest variant of an FP32 ONNX model within the budget, and writes it to
/// `folder`. The same call resumes a search that was stopped. `options.inputs.seed` seeds it.
TRTDYNO_API Report tune(const Model& model, const std::filesystem::path& folder,
                        const Options& options, const TuneOptions& tune_options);

}  // namespace trtdyno
