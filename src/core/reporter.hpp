#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "core/text.hpp"
#include "trtdyno/observer.hpp"

namespace trtdyno {

/// Talks to an Observer, one call at a time, and remembers the notes and warnings for the result.
/// A repeated note or warning is dropped. Copies share their state.
class Reporter {
 public:
  Reporter() : Reporter(Observer{}) {}
  explicit Reporter(Observer observer);

  void log(std::string_view line) const;
  void note(const std::string& message) const;
  void warn(const std::string& message) const;
  void progress(const Progress& progress) const;
  bool cancelled() const;
  void throw_if_cancelled() const;

  /// One that passes on only the progress and the cancelling.
  Reporter quiet() const;
  /// Passes everything on to this reporter.
  Observer observer() const;
  Names notes() const;
  Names warnings() const;

 private:
  struct State {
    Observer observer;
    std::recursive_mutex mutex;
    Names notes;
    Names warnings;
  };

  void record(Names& list, Severity severity, const std::string& message) const;

  std::shared_ptr<State> state_;
};

}  // namespace trtdyno
