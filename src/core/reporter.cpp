#include "core/reporter.hpp"

#include "trtdyno/error.hpp"

namespace trtdyno {

Reporter::Reporter(Observer observer) : state_(std::make_shared<State>()) {
  state_->observer = std::move(observer);
}

void Reporter::log(std::string_view line) const {
  const std::scoped_lock lock(state_->mutex);
  if (state_->observer.on_message) state_->observer.on_message(Severity::log, line);
}

void Reporter::note(const std::string& message) const {
  record(state_->notes, Severity::note, message);
}

void Reporter::warn(const std::string& message) const {
  record(state_->warnings, Severity::warning, message);
}

void Reporter::record(Names& list, Severity severity, const std::string& message) const {
  const std::scoped_lock lock(state_->mutex);
  if (holds(list, message)) return;
  list.push_back(message);
  if (state_->observer.on_message) state_->observer.on_message(severity, message);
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
  Observer silent = observer();
  silent.on_message = nullptr;
  return Reporter(silent);
}

Observer Reporter::observer() const {
  const auto pass_on = [self = *this](Severity severity, std::string_view text) {
    if (severity == Severity::log) self.log(text);
    if (severity == Severity::note) self.note(std::string(text));
    if (severity == Severity::warning) self.warn(std::string(text));
  };
  return {pass_on, [self = *this](const Progress& step) { self.progress(step); },
          [self = *this] { return self.cancelled(); }};
}

Names Reporter::notes() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->notes;
}

Names Reporter::warnings() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->warnings;
}

}  // namespace trtdyno
