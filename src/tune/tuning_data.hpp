#pragma once

#include "tasks/labelled_set.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options/tune.hpp"

namespace trtdyno::tuning {

/// The samples that a search runs on, and those that are held out.
class TuningData {
 public:
  /// Rejects data that do not fit the model or the budget. Reads the samples to search on.
  TuningData(const Model& model, const Options& options, const TuneOptions& tune,
             Reporter reporter);

  /// The caller's, with the shapes that the data have.
  const InputOptions& inputs() const { return inputs_; }
  const std::optional<Preprocessing>& preprocessing() const { return layout_.feed.preprocessing; }
  /// The caller's, with what the task brings.
  const ImageOptions& images() const { return subject_.options.images; }
  const TuneOptions& options() const { return tune_; }
  /// Infinite for a search for a speed-up.
  double budget() const {
    return tune_.max_drop.value_or(tune_.max_relative_error.value_or(INFINITY));
  }
  std::string metric_name() const;
  std::string hash() const;
  /// Where the calibration data are this very set, the places that it may read; otherwise none.
  const data::Places& calibration_places() const { return calibration_places_; }
  /// Where the samples differ in shape.
  const Profile& shape_ranges() const { return layout_.feed.shape_ranges; }

  data::BatchSource search() const { return data::source_of(search_, reporter_); }
  data::BatchSource held_out() const;
  /// Takes a source through the evaluations, in parts that a worker can be sent.
  void run(const data::BatchSource& source,
           const std::vector<tasks::Evaluation>& evaluations) const;
  /// A new one. Null for a budget on the outputs' error.
  std::unique_ptr<tasks::ScoredTask> task() const;

 private:
  Options open(const Model& model, const Options& options);
  void choose_samples();
  data::Places places_to_calibrate_on(const Signature& signature) const;
  void keep_apart_from_calibration(const Model& model, Options options);
  void time_on_real_samples();

  const TuneOptions& tune_;
  Reporter reporter_;
  bool by_task_;
  std::shared_ptr<const data::Dataset> set_;
  data::BatchLayout layout_;
  InputOptions inputs_;
  std::size_t batches_at_once_ = 1;
  /// Without a task for a budget on the outputs' error.
  tasks::LabelledSet labelled_;
  tasks::Subject subject_;
  std::string fingerprint_;
  std::vector<data::Batch> search_;
  data::Places held_out_;
  data::Places calibration_places_;
};

}  // namespace trtdyno::tuning
