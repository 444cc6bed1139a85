#pragma once

#include "tune/scores.hpp"
#include "tune/workers.hpp"

namespace trtdyno::tuning {

/// Runs real trials: see TrialRunner.
class Trials {
 public:
  Trials(const VariantMaker& maker, const TuningData& data, Workers& workers)
      : maker_(maker), data_(data), workers_(workers) {}

  /// A failure of the variant is in the attempt. One of FP32's, or of the workers, is thrown.
  Attempt run(const Variant& variant, const std::string& name,
              const std::function<Attempt()>& champion);
  /// With the trial's own engine, or a new one if that is gone.
  BuiltVariant built(const Attempt& attempt);
  /// Lets go of its engine.
  void forget(const std::string& name);

 private:
  Model runnable_of(const Variant& variant, const std::string& name, bool keep);
  std::unique_ptr<Scores> score(worker::Executor& runner, const Model& model,
                                const Scores* against) const;
  const Scores& reference();
  std::optional<Loss> screen(const Variant& variant);
  void measure(Attempt& attempt, const Model& runnable, const std::function<Attempt()>& champion);

  const VariantMaker& maker_;
  const TuningData& data_;
  Workers& workers_;
  std::mutex mutex_;
  std::map<std::string, Model> kept_;
  /// The quickest 8-bit trial's so far.
  std::optional<Seconds> trial_time_;
  std::mutex reference_mutex_;
  std::unique_ptr<Scores> reference_;
};

}  // namespace trtdyno::tuning
