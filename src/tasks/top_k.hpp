#pragma once

#include <map>

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "data/labels/labels.hpp"
#include "tasks/scored_task.hpp"
#include "trtdyno/options/accuracy.hpp"
#include "trtdyno/result/accuracy.hpp"

namespace trtdyno::tasks {

/// The places of the `count` highest scores, best first. Of equal ones, the earlier is the better.
std::vector<std::int64_t> best_of(std::span<const double> scores, std::size_t count);

/// The output that holds a row of scores for each sample: the one `named`, or else the only one
/// that could.
const Port& find_scores(const std::vector<Port>& outputs, const std::string& named);
/// How many classes it has; nothing if the shape leaves that free.
std::optional<std::int64_t> count_classes(const Port& scores);
bool is_near_chance(const Accuracy& accuracy);

/// Counts a classifier's right answers.
class TopK final : public ScoredTask {
 public:
  /// The set's labels, for a model with so many classes.
  using Labeller = std::function<data::Labels(std::int64_t classes)>;

  /// Where `scores` leaves the number of classes free, the first batch tells it. `set` names the
  /// samples, and is null where each batch brings its labels.
  TopK(const Port& scores, Labeller labeller, int label_offset, const data::Dataset* set,
       EvaluateOptions options);

  void add(const data::Batch& batch, const TensorMap& outputs) override;
  std::string status() const override;

  std::size_t count() const override { return records_.size(); }
  void add_to(Result& result, const Reporter& reporter) const override;
  TaskComparison compare(const ScoredTask& baseline) const override;
  bool is_near_chance() const override;
  std::string fingerprint() const override;

  /// All but the ids. Both have had the same samples.
  AccuracyComparison against(const TopK& baseline) const;

 private:
  /// What one sample came to. The rank is 0 for scores that have no order.
  struct Record {
    std::int32_t label;
    std::int32_t rank;
    std::int32_t predicted;

    bool within(int places) const { return rank >= 1 && rank <= places; }
  };

  Accuracy accuracy(const Reporter& reporter) const;
  double macro_f1() const;
  void set_classes(std::int64_t classes);
  void add_row(std::size_t sample, std::span<const double> scores);

  std::string output_;
  Labeller labeller_;
  int label_offset_;
  const data::Dataset* set_;
  EvaluateOptions options_;
  std::int64_t classes_ = 0;
  data::Labels labels_;
  std::vector<Record> records_;
  std::vector<Prediction> predictions_;
  std::size_t right_ = 0;
};

}  // namespace trtdyno::tasks
