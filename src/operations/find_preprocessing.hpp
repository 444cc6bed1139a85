#pragma once

#include "core/reporter.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"

namespace trtdyno::operations {

/// The options with "auto" replaced by the preset on which a classifier is clearly the best.
/// Rejects labelled `data` that show no such winner.
Options with_preprocessing_found(const Model& model, Options options, const DataOptions& data,
                                 const Reporter& reporter);

}  // namespace trtdyno::operations
