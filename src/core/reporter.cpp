#include "core/reporter.hpp"

#include <mutex>
#include <set>

#include "core/redact.hpp"
#include "trtdyno/error.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno {

struct Reporter::State {
  Observer observer;
  std::recursive_mutex mutex;
  std::vector<Diagnostic> diagnostics;
  std::set<std::pair<Severity, std::string>> said;
};

Reporter::Reporter(Observer observer) : state_(std::make_shared<State>()) {
  state_->observer = std::move(observer);
}

void Reporter::log(std::string_view line) const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->observer.on_message)
    state_->observer.on_message(Severity::log, without_secrets(std::string(line)));
}

void Reporter::report(const Diagnostic& diagnostic) const {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->said.emplace(diagnostic.severity, diagnostic.text).second) return;
  state_->diagnostics.push_back(diagnostic);
  const Observer& observer = state_->observer;
  if (observer.on_message)
    observer.on_message(diagnostic.severity, without_secrets(diagnostic.text));
  if (observer.on_diagnostic) observer.on_diagnostic(diagnostic);
}

void Reporter::progress(const Progress& progress) const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->observer.on_progress) state_->observer.on_progress(progress);
}

bool Reporter::cancelled() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->observer.cancelled && state_->observer.cancelled();
}

void Reporter::throw_if_cancelled() const {
  if (cancelled()) throw Cancelled();
}

Reporter Reporter::quiet() const {
  const Observer all = observer();
  return Reporter({.on_progress = all.on_progress, .cancelled = all.cancelled});
}

Observer Reporter::observer() const {
  const auto pass_log = [self = *this](Severity severity, std::string_view text) {
    if (severity == Severity::log) self.log(text);
  };
  return {pass_log, [self = *this](const Progress& step) { self.progress(step); },
          [self = *this] { return self.cancelled(); },
          [self = *this](const Diagnostic& diagnostic) { self.report(diagnostic); }};
}

std::vector<Diagnostic> Reporter::diagnostics() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->diagnostics;
}

Names Reporter::notes() const { return texts_of(diagnostics(), Severity::note); }

Names Reporter::warnings() const { return texts_of(diagnostics(), Severity::warning); }

void Reporter::add_to(Result& result) const {
  for (const Diagnostic& diagnostic : diagnostics()) add_diagnostic(result, diagnostic);
}

void add_diagnostic(Result& result, const Diagnostic& diagnostic) {
  Names& texts = diagnostic.severity == Severity::note ? result.notes : result.warnings;
  if (holds(texts, diagnostic.text)) return;
  texts.push_back(diagnostic.text);
  result.diagnostics.push_back(diagnostic);
}

Names texts_of(const std::vector<Diagnostic>& diagnostics, Severity severity) {
  Names texts;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == severity) texts.push_back(diagnostic.text);
  }
  return texts;
}

}  // namespace trtdyno
