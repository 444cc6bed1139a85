#pragma once

#include "prepare/precision_plan.hpp"
#include "prepare/samples.hpp"

namespace trtdyno::prepare {

struct Lowered {
  Model model;
  Precision precision;
  /// For a builder that quantises by itself.
  graph::Ranges ranges;
};

/// Brings an ONNX model to its recipe's precision, as far as that is not the builder's job.
class Lowering {
 public:
  /// Rejects what cannot work, and does nothing slow.
  Lowering(Model model, Options options, const std::optional<runtime::Capabilities>& can,
           Reporter reporter);

  /// The recipe for the backend.
  const Recipe& rest() const { return plan_.rest; }
  std::optional<Preprocessing> preprocessing() const {
    return samples_ ? samples_->preprocessing() : std::nullopt;
  }

  /// All that the result depends on besides the model and the recipe.
  std::string fingerprint() const;
  Lowered run() const;

 private:
  Model model_;
  Options options_;
  Reporter reporter_;
  PrecisionPlan plan_;
  std::shared_ptr<const Samples> samples_;
};

/// Warns of invented ranges, and of a conversion whose outputs did not match.
void warn_of_precision(const Precision& precision, const Reporter& reporter);

}  // namespace trtdyno::prepare
