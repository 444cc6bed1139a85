#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "api.hpp"
#include "command.hpp"
#include "command_files.hpp"
#include "core/redact.hpp"
#include "core/signature.hpp"
#include "long_call.hpp"
#include "result/reading.hpp"

namespace trtdyno::python {
namespace {

/// Runs a command as the command line would. Gives the document, the text, each result's text and
/// the exit status.
nb::tuple run_command(const std::string& name, const nb::list& operands, const nb::dict& options,
                      const Names& also) {
  cli::Invocation invocation{.command = find_named(cli::all_commands(), name),
                             .arguments = read_arguments(name, options, also)};
  for (const nb::handle operand : operands) {
    const std::string& path = invocation.operands.emplace_back(to_path(operand[0]));
    invocation.lines.push_back({path, read_arguments(name, nb::cast<nb::dict>(operand[1]), {})});
  }
  const Observer observer = python_observer();
  cli::Outcome outcome;
  {
    const LongCall call;
    outcome = cli::run_for_caller(invocation, observer);
  }
  if (outcome.status == cli::kInterrupted) throw Cancelled();
  nb::list texts;
  for (const Result& result : outcome.document.contains("results")
                                  ? result::decode_report(outcome.document).results
                                  : std::vector<Result>())
    texts.append(to_text(trtdyno::to_text(result)));
  return nb::make_tuple(dump(redacted(outcome.document)), to_text(outcome.text), texts,
                        to_text(outcome.page), static_cast<int>(outcome.status));
}

}  // namespace

void define_commands(nb::module_& module) { module.def("run_command", run_command); }

}  // namespace trtdyno::python
