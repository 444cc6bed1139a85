#include "command.hpp"
#include "core/fail.hpp"
#include "interrupt.hpp"
#include "worker/server.hpp"

namespace trtdyno::cli {
namespace {

ExitStatus run_worker(const Call& call) {
  if (::isatty(STDIN_FILENO) != 0)
    reject(
        "a worker talks to another trtdyno, not to a terminal; start it with --worker, and without "
        "ssh -t");
  stop_handling_interrupts();
  worker::serve(call.settings.folder);
}

}  // namespace

Command worker_command() {
  static const OptionGroup own{
      "Files",
      {{"folder", "DIR",
        "Keep its timing cache here, and its files until it ends (default: TMPDIR)",
        [](Settings& s, const Argument& a) { s.folder = a.value; }}},
      false};
  return {.name = "worker",
          .summary = "Build and measure for another trtdyno, over standard input and output",
          .examples = "Example:\n  trtdyno bench model.onnx --worker 'ssh board trtdyno worker'",
          .groups = {&own},
          .run = run_worker};
}

}  // namespace trtdyno::cli
