#include "api.hpp"

namespace trtdyno::python {
namespace {

constexpr int kDebug = 10;
constexpr int kInfo = 20;
constexpr int kWarning = 30;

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
  const NativeCall call;
  const bool verbose = nb::cast<bool>(logger().attr("isEnabledFor")(kDebug));
  const auto on_message = [verbose](Severity severity, std::string_view text) {
    if (severity == Severity::log && verbose) log(kDebug, text);
    if (severity != Severity::log) log(severity == Severity::note ? kInfo : kWarning, text);
  };
  const auto follow = [](const Progress& progress) {
    if (progress.stage == "searching" || progress.stage == "confirming")
      log(kInfo, progress.stage + ": " + progress.detail);
  };
  return {on_message, follow, is_cancelled};
}

}  // namespace trtdyno::python
