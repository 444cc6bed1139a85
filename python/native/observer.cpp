#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "api.hpp"

namespace trtdyno::python {
namespace {

constexpr int kDebug = 10;
constexpr int kInfo = 20;
constexpr int kWarning = 30;

std::atomic<bool> interrupted = false;
struct sigaction pythons_handler{};
bool watching = false;

void on_interrupt(int /*number*/) {
  interrupted = true;
  PyErr_SetInterrupt();
}

/// Asking Python for its signals would need the GIL, in the middle of a measurement.
bool start_watching() {
  if (::syscall(SYS_gettid) != ::getpid() || watching) return false;
  ::sigaction(SIGINT, nullptr, &pythons_handler);
  if (pythons_handler.sa_handler == SIG_IGN || pythons_handler.sa_handler == SIG_DFL) return false;
  struct sigaction ours = pythons_handler;
  ours.sa_handler = on_interrupt;
  ::sigaction(SIGINT, &ours, nullptr);
  return watching = true;
}

nb::object logger() { return nb::module_::import_("logging").attr("getLogger")("trtdyno"); }

void log(int level, std::string_view text) {
  if (!nb::is_alive()) return;
  const nb::gil_scoped_acquire gil;
  try {
    logger().attr("log")(level, "%s", to_text(text));
  } catch (nb::python_error& error) {
    // Logging may be where Python first sees the Ctrl-C, which its caller must still get.
    error.matches(PyExc_KeyboardInterrupt) ? PyErr_SetInterrupt()
                                           : error.discard_as_unraisable("trtdyno");
  }
}

}  // namespace

nb::str to_text(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it gets the size
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

Observer python_observer() {
  const bool verbose = nb::cast<bool>(logger().attr("isEnabledFor")(kDebug));
  const auto hear = [verbose](Severity severity, std::string_view text) {
    if (severity == Severity::log && verbose) log(kDebug, text);
    if (severity != Severity::log) log(severity == Severity::note ? kInfo : kWarning, text);
  };
  const auto follow = [](const Progress& progress) {
    if (progress.stage == "searching" || progress.stage == "confirming")
      log(kInfo, progress.stage + ": " + progress.detail);
  };
  return {hear, follow, [] { return interrupted.load(); }};
}

LongCall::LongCall() : watches_(start_watching()) {}

LongCall::~LongCall() {
  if (!watches_) return;
  ::sigaction(SIGINT, &pythons_handler, nullptr);
  watching = interrupted = false;
}

}  // namespace trtdyno::python
