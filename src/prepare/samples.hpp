#pragma once

#include <memory>

#include "data/input_plan.hpp"
#include "data/sets/batch.hpp"
#include "trtdyno/model.hpp"

namespace trtdyno::prepare {

struct SampleChoice {
  /// The options' own batch. Otherwise a free one is 1, which bounds the memory that a run takes.
  bool full_batches = false;
  /// The only places of the calibration data that may be read, if any are named.
  data::Places allowed;
};

/// The inputs of a conversion's runs: the calibration data, or else those that the user gave,
/// or else generated ones.
class Samples {
 public:
  /// Rejects calibration data that do not fit the model.
  Samples(const Model& model, const Options& options, Reporter reporter, SampleChoice choice = {});

  bool are_real() const { return real_; }
  std::vector<Port> generated() const { return plan_ ? plan_->generated() : std::vector<Port>(); }
  /// The calibration data took the place of an input that was given.
  bool replace_given() const { return replace_given_; }
  /// Why there are none, as for a free dimension that has no default; empty if there are.
  const std::string& obstacle() const { return obstacle_; }
  const std::optional<Preprocessing>& preprocessing() const { return feed_.preprocessing; }
  std::string name_of(std::size_t place) const;

  /// At most so many samples, unless one batch has more. This must outlive the result.
  data::BatchSource batches(std::size_t most) const;
  /// Of the contents that batches() gives.
  std::string hash(std::size_t most) const;

 private:
  Options feed_from_set(const Model& model, const Options& options, bool full_batches);

  Signature signature_;
  Reporter reporter_;
  data::Places allowed_;
  std::unique_ptr<data::Dataset> set_;
  data::Feed feed_;
  std::optional<data::InputPlan> plan_;
  bool real_ = false;
  bool replace_given_ = false;
  std::string obstacle_;
};

/// A plan's first iterations, up to `most` samples, in the types of `ports`. `plan` must outlive
/// it.
data::BatchSource batches_of(const data::InputPlan& plan, std::vector<Port> ports, std::size_t most,
                             const Reporter& reporter);

}  // namespace trtdyno::prepare
