#include "program.hpp"

#include <cstdio>

#include "command.hpp"
#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "failure.hpp"
#include "interrupt.hpp"
#include "outputs.hpp"
#include "prepare/prepare.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

/// A program that asked for JSON gets some. A failure never replaces an earlier result, though.
void publish_failure(const Call& call, const Failure& failure) {
  const fs::path& json = call.settings.json;
  std::error_code ignored;
  if (json.empty() ||
      (json != "-" && fs::is_regular_file(json, ignored) && !fs::is_empty(json, ignored)))
    return;
  const std::string path = call.invocation.operands.empty() ? "" : call.operand();
  const std::string name = prepare::name_for(path);
  const Result result{
      .id = name,
      .name = name,
      .status = failure.status == kInterrupted ? Status::interrupted : Status::failed,
      .error = failure.message,
      .model = {path}};
  call.publish("", result::make_document(call.invocation.command->name, {result}));
}

int execute(const Invocation& invocation) {
  Settings settings = apply_all(invocation.arguments);
  check_outputs(invocation, settings);
  handle_signals();
  Console console(settings);
  settings.options.observer = console.observer();
  const Call call{invocation, settings, console};
  try {
    return invocation.command->run(call);
  } catch (...) {
    const Failure failure = current_failure(invocation.words);
    console.error(failure.message);
    publish_failure(call, failure);
    return failure.status;
  }
}

}  // namespace

void Call::publish(const std::string& text, Json document) const {
  document["arguments"] = invocation.words;
  if (settings.json == "-") {
    console.print(dump(document));
    return;
  }
  // Each is tried even if the other fails, so that a full disk or a closed pipe loses nothing.
  std::exception_ptr failure;
  try {
    if (!settings.json.empty()) write_atomically(settings.json, dump(document));
  } catch (const Error&) {
    failure = std::current_exception();
  }
  console.print(text);
  if (failure) std::rethrow_exception(failure);
}

int run_program(
    const std::vector<std::string>& arguments) noexcept {  // NOLINT(bugprone-exception-escape)
  try {
    const std::vector<Command> commands{bench_command(),   build_command(),  run_command(),
                                        inspect_command(), doctor_command(), cache_command()};
    const Invocation invocation = parse_command_line(commands, arguments);
    return invocation.command != nullptr ? execute(invocation) : kDone;
  } catch (...) {
    const Failure failure = current_failure(arguments);
    std::ignore = std::fputs(("error: " + printable_lines(failure.message) + "\n").c_str(), stderr);
    return failure.status;
  }
}

}  // namespace trtdyno::cli
