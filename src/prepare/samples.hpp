#pragma once

#include "data/input_plan.hpp"
#include "data/sets/batch.hpp"
#include "trtdyno/model.hpp"

namespace trtdyno::prepare {

/// The inputs of a conversion's runs: the calibration data, or else those that the user gave,
/// or else generated ones. A free batch is 1, unless `full_batches` asks for the options' own.
class Samples {
 public:
  /// Rejects calibration data that do not fit the model.
  Samples(const Model& model, const Options& options, Reporter reporter, bool full_batches = false);

  bool are_real() const { return real_; }
  /// Why there are none, as for a free dimension that has no default; empty if there are.
  const std::string& obstacle() const { return obstacle_; }
  const std::optional<Preprocessing>& preprocessing() const { return feed_.preprocessing; }

  /// At most so many samples, unless one batch has more. This must outlive the result.
  data::BatchSource batches(std::size_t most) const;
  /// Of the contents that batches() gives.
  std::string hash(std::size_t most) const;

 private:
  Signature signature_;
  Reporter reporter_;
  std::unique_ptr<data::Dataset> set_;
  data::Feed feed_;
  std::optional<data::InputPlan> plan_;
  bool real_ = false;
  std::string obstacle_;
};

/// A plan's first iterations, up to `most` samples, in the types of `ports`. `plan` must outlive
/// it.
data::BatchSource batches_of(const data::InputPlan& plan, std::vector<Port> ports, std::size_t most,
                             const Reporter& reporter);

}  // namespace trtdyno::prepare
