#include "trtexec/log.hpp"

#include <fmt/chrono.h>

#include "core/redact.hpp"
#include "core/text.hpp"
#include "interrupt.hpp"

namespace trtdyno::cli::trtexec {
namespace {

void print(std::FILE* stream, std::string_view text) {
  const std::string shown = without_secrets(std::string(text));
  std::ignore = std::fwrite(shown.data(), 1, shown.size(), stream);
  std::ignore = std::fflush(stream);
}

}  // namespace

void Log::plain(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  print(stdout, text);
}

void Log::write(char level, std::string_view lines) {
  if (level == 'V' && !verbose_) return;
  const std::time_t time = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&time, &local);
  std::string text;
  for (const std::string& line : split(printable_lines(lines), "\n"))
    text += fmt::format("[{:%m/%d/%Y-%H:%M:%S}] [{}] {}\n", local, level, line);
  const std::scoped_lock lock(mutex_);
  print(level == 'W' || level == 'E' ? stderr : stdout, text);
}

Observer Log::observer() {
  const auto on_message = [this](Severity severity, std::string_view text) {
    if (severity == Severity::log && text.size() > 4 && text.starts_with('['))
      write(text[1], "[TRT] " + join(split(text.substr(4), "\n"), "\n[TRT] "));
  };
  const auto on_diagnostic = [this](const Diagnostic& diagnostic) {
    // The backend's own warnings are among its log's lines.
    if (diagnostic.code != "backend-warning")
      write(diagnostic.severity == Severity::warning ? 'W' : 'V', diagnostic.text);
  };
  return {on_message, [](const Progress& progress) { set_cancellable(progress.cancellable); },
          interrupted, on_diagnostic};
}

}  // namespace trtdyno::cli::trtexec
