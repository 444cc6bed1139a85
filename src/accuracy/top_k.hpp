#pragma once

#include <map>

#include "core/reporter.hpp"
#include "core/signature.hpp"
#include "data/sets/labels.hpp"
#include "trtdyno/options/accuracy.hpp"
#include "trtdyno/result/accuracy.hpp"

namespace trtdyno::accuracy {

/// The places of the `count` highest scores, best first. Of equal ones, the earlier is the better.
std::vector<std::int64_t> best_of(std::span<const double> scores, std::size_t count);

/// The output that holds a row of scores for each sample: the one `named`, or else the only one
/// that could.
const Port& find_scores(const std::vector<Port>& outputs, const std::string& named);
/// How many classes it has; nothing if the shape leaves that free.
std::optional<std::int64_t> count_classes(const Port& scores);
bool is_classifier(const Signature& signature);

/// What one sample came to.
struct Outcome {
  bool top1 = false;
  bool top5 = false;
  /// Less the model's label offset, so that models can be compared. Nothing for NaN.
  std::optional<std::int64_t> predicted;
};

/// Counts one model's right answers.
class Scorer {
 public:
  Scorer(data::Labels labels, std::int64_t classes, int label_offset,
         const EvaluateOptions& options);

  Outcome add(std::size_t sample, const std::string& name, std::span<const double> scores);
  /// For a sample that comes with its label.
  Outcome add_labelled(std::int64_t label, std::span<const double> scores);
  std::size_t count() const { return accuracy_.count; }
  std::size_t top1_correct() const { return accuracy_.top1_correct; }
  /// Warns of what casts doubt on the counts. There must have been a sample.
  Accuracy finish(const Reporter& reporter) &&;

 private:
  data::Labels labels_;
  bool keeps_classes_;
  bool keeps_predictions_;
  Accuracy accuracy_;
  std::map<std::int64_t, ClassAccuracy> classes_;
  std::size_t not_finite_ = 0;
};

/// Counts where two models disagree.
class PairedScorer {
 public:
  void add(const Outcome& baseline, const Outcome& candidate);
  /// All but the ids. There must have been a sample.
  AccuracyComparison finish() const;

 private:
  std::size_t count_ = 0;
  std::size_t same_ = 0;
  std::size_t top1_gained_ = 0;
  std::size_t top1_lost_ = 0;
  std::size_t top5_gained_ = 0;
  std::size_t top5_lost_ = 0;
};

}  // namespace trtdyno::accuracy
