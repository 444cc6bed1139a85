#pragma once

#include "tasks/task.hpp"
#include "trtdyno/options/accuracy.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::tasks {

/// A task with a metric. It keeps a small record for each sample, and its value, its interval and
/// its difference from another model's all come from those.
class ScoredTask : public Task {
 public:
  virtual std::size_t count() const = 0;
  /// Fills in `task`, and warns of what casts doubt on it. There must have been a sample.
  virtual void add_to(Result& result, const Reporter& reporter) const = 0;
  /// All but the ids. The baseline is of the same kind, and has had the same samples.
  virtual TaskComparison compare(const ScoredTask& baseline) const = 0;
  /// Whether the score is about that of a model that has learned nothing.
  virtual bool is_near_chance() const { return false; }
  /// Bytes that change with the labels, and with how outputs are held to them.
  virtual std::string fingerprint() const = 0;
};

/// A model, as a task needs to know it.
struct Subject {
  data::Feed feed;
  Options options;
  /// With the model's signature.
  data::PreprocessingHints hints;
  EvaluateOptions wanted;
  Reporter reporter;
};

/// The output that --scores names, or else the one with the first of the `usual` names, or else the
/// only one.
const Port& find_output(const Subject& subject, const Names& usual);

/// Rejects preprocessing that shows the model only a part of the image.
void require_whole_images(const Subject& subject, const char* task);

}  // namespace trtdyno::tasks
