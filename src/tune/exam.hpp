#pragma once

#include "prepare/feeding.hpp"
#include "trtdyno/options/tune.hpp"

namespace trtdyno::tuning {

/// Batches of inputs, or of outputs. Only the last may be short of samples.
struct Sheet {
  data::Places samples;
  std::vector<TensorMap> batches;
};

/// The data of a search, and how a variant's outputs on them are judged.
class Exam {
 public:
  /// Rejects data that do not fit the model or the budget. Reads the samples to search on.
  Exam(const Model& model, const Options& options, const TuneOptions& tune, Reporter reporter);

  /// The caller's, with the shapes that the data have.
  const InputOptions& inputs() const { return inputs_; }
  const std::optional<Preprocessing>& preprocessing() const { return feed_.preprocessing; }
  double budget() const { return tune_.max_drop.value_or(tune_.max_relative_error.value_or(0)); }
  std::string metric_name() const;
  std::string hash() const;

  const Sheet& search() const { return search_; }
  std::size_t held_out_count() const { return held_out_.size(); }
  /// In parts, so that the inputs are never all in memory.
  void for_each_held_out(const std::function<void(const Sheet&)>& visit) const;

  Loss judge(const Sheet& outputs, const Sheet& reference) const;
  /// Nothing for data with no labels.
  std::optional<Accuracy> accuracy_of(const Sheet& outputs, const Reporter& reporter) const;

 private:
  void choose_samples();
  void read_labels(const Signature& signature, const LabelOptions& options);
  void read(const data::Places& places, const std::function<void(const Sheet&)>& visit) const;
  void add_top1(Loss& loss, const Sheet& outputs, const Sheet& reference) const;
  template <class Visit>
  void for_each_row(const Sheet& outputs, const Visit& visit) const;

  const TuneOptions& tune_;
  Reporter reporter_;
  std::unique_ptr<data::Dataset> set_;
  data::Feed feed_;
  InputOptions inputs_;
  TensorMap blank_;
  std::size_t most_at_once_ = 1;
  /// For a classifier.
  std::string scores_;
  std::int64_t classes_ = 0;
  int label_offset_ = 0;
  std::optional<data::Labels> labels_;
  Sheet search_;
  data::Places held_out_;
};

}  // namespace trtdyno::tuning
