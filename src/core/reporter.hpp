#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/text.hpp"
#include "trtdyno/observer.hpp"

namespace trtdyno {

struct Result;

/// Talks to an Observer, one call at a time, and remembers the notes and warnings for the result.
/// A repeated note or warning is dropped. Copies share their state.
class Reporter {
 public:
  Reporter() : Reporter(Observer{}) {}
  explicit Reporter(Observer observer);

  void log(std::string_view line) const;
  /// Both take the arguments of diagnose().
  template <class... Args>
  void note(std::string_view code, std::string_view format, const Args&... args) const {
    report(diagnose(Severity::note, code, format, args...));
  }
  template <class... Args>
  void warn(std::string_view code, std::string_view format, const Args&... args) const {
    report(diagnose(Severity::warning, code, format, args...));
  }
  void report(const Diagnostic& diagnostic) const;
  void progress(const Progress& progress) const;
  bool cancelled() const;
  void throw_if_cancelled() const;

  /// One that passes on only the progress and the cancelling.
  Reporter quiet() const;
  /// Passes everything on to this reporter.
  Observer observer() const;

  std::vector<Diagnostic> diagnostics() const;
  Names notes() const;
  Names warnings() const;
  /// Adds what it heard to the result's diagnostics, notes and warnings.
  void add_to(Result& result) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Adds to the result's diagnostics, and to its notes or warnings, unless the text is there.
void add_diagnostic(Result& result, const Diagnostic& diagnostic);

/// The texts of those of one severity.
Names texts_of(const std::vector<Diagnostic>& diagnostics, Severity severity);

}  // namespace trtdyno
