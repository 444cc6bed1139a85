#include "console.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <cstdio>

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/redact.hpp"
#include "core/text.hpp"
#include "interrupt.hpp"
#include "report/table.hpp"

namespace trtdyno::cli {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kRedrawPeriod = 200ms;
constexpr Nanos kLinePeriod = 15s;

void to_stderr(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 20 ? size.ws_col : 80;
}

}  // namespace

Console::Console(const Settings& settings)
    : verbose_(settings.verbose),
      terminal_(::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"),
      output_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
  // Whatever a plugin prints must not end up in the JSON.
  if (settings.takes_standard_output()) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ticker_ = std::jthread([this](const std::stop_token& stop) { tick(stop); });
}

Console::~Console() {
  ticker_ = {};
  erase_progress();
}

void Console::open_log(const fs::path& path) {
  log_ = open_to_write(path == "-" ? "/dev/stdout" : path);
  logging_ = true;
}

Observer Console::observer() {
  return {
      .on_message = [this](Severity severity, std::string_view text) { message(severity, text); },
      .on_progress = [this](const Progress& progress) { set_progress(progress); },
      .cancelled = interrupted};
}

void Console::message(Severity severity, std::string_view text) {
  if (severity == Severity::log) {
    if (verbose_ || logging_) write_line(printable_lines(text), verbose_);
  } else {
    const std::string line =
        (severity == Severity::note ? "note: " : "warning: ") + printable_lines(text);
    if (is_new(line)) write_line(line, true);
  }
}

/// Several models, or several loads of one, often have the same to say.
bool Console::is_new(const std::string& line) {
  const std::scoped_lock lock(mutex_);
  return said_.insert(line).second;
}

void Console::error(std::string_view text) { write_line("error: " + printable_lines(text), true); }

void Console::write_line(const std::string& line, bool shown) {
  const std::scoped_lock lock(mutex_);
  if (logging_ && !write_all(log_, as_bytes(redacted_text(line) + "\n"))) {
    logging_ = false;
    to_stderr("warning: the log cannot be written any further; is the disk full?\n");
  }
  if (!shown) return;
  erase_progress();
  to_stderr(without_secrets(line) + "\n");
}

void Console::print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  progress_.reset();
  erase_progress();
  if (!write_all(output_, as_bytes(text)))
    reject("cannot write to standard output: {}", last_system_error());
}

void Console::set_progress(const Progress& progress) {
  set_cancellable(progress.cancellable);
  const std::scoped_lock lock(mutex_);
  if (!progress_ || progress_->stage != progress.stage) stage_start_ = last_line_ = now();
  progress_ = progress;
}

void Console::tick(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, stop, kRedrawPeriod, [&] { return stop.stop_requested(); })) draw();
}

void Console::draw() {
  if (!progress_ || (!terminal_ && now() - last_line_ < kLinePeriod)) return;
  last_line_ = now();
  std::string line = fmt::format("{}, {:.0f} s", progress_->stage, ms_since(stage_start_) / 1000);
  if (!progress_->detail.empty()) line += ": " + printable(progress_->detail);
  if (progress_->fraction) line += fmt::format(" ({:.0f}%)", 100 * *progress_->fraction);
  to_stderr(terminal_ ? "\r" + report::shorten(line, terminal_width() - 1) + "\x1b[K"
                      : line + "\n");
  drawn_ = terminal_;
}

void Console::erase_progress() {
  if (std::exchange(drawn_, false)) to_stderr("\r\x1b[K");
}

}  // namespace trtdyno::cli
