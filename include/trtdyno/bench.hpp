#pragma once

#include "trtdyno/engine.hpp"
#include "trtdyno/export.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/measure.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno {

/// Builds or loads `model` and measures it. Once cancelled, returns what was measured, with
/// Status::interrupted.
TRTDYNO_API Result bench(const Model& model, const Options& options = {},
                         const MeasureOptions& measure = {});

/// Measures an engine that is already loaded.
TRTDYNO_API Result bench(const Engine& engine, const InputOptions& inputs = {},
                         const MeasureOptions& measure = {}, const Observer& observer = {});

}  // namespace trtdyno
