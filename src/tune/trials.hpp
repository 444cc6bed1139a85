#pragma once

#include "tune/lab.hpp"

namespace trtdyno::tuning {

/// Runs real trials: see TrialRunner.
class Trials {
 public:
  Trials(const Workshop& workshop, const Exam& exam, Lab& lab)
      : workshop_(workshop), exam_(exam), lab_(lab) {}

  /// A failure of the variant is in the attempt. One of FP32's, or of the workers, is thrown.
  Attempt run(const Variant& variant, const std::string& name,
              const std::function<Attempt()>& champion);
  /// Forgets every other engine.
  void keep_only(const Attempt& champion);

 private:
  Model runnable_of(const Variant& variant, const std::string& name, bool keep);
  const Sheet& reference();
  void measure(Attempt& attempt, const Model& runnable, const std::function<Attempt()>& champion);

  const Workshop& workshop_;
  const Exam& exam_;
  Lab& lab_;
  std::mutex mutex_;
  std::map<std::string, Model> kept_;
  std::mutex reference_mutex_;
  std::optional<Sheet> reference_;
};

}  // namespace trtdyno::tuning
