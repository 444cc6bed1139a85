#include "command_files.hpp"

#include "core/fail.hpp"
#include "data/tensor_files.hpp"
#include "model_line.hpp"

namespace trtdyno::cli {
namespace {

using runtime::FileKind;

void add_output(const Argument& argument, FileKind kind, runtime::FileUses& uses) {
  if (kind == FileKind::engine || kind == FileKind::onnx) {
    uses.saves_model(argument.value, argument.flag(), kind);
  } else if (!goes_to_standard_output(argument)) {
    uses.writes(argument.value, argument.flag(), kind);
  }
}

}  // namespace

CommandFiles::CommandFiles(const Invocation& invocation, const Settings& settings) {
  const Command& command = *invocation.command;
  if (std::ranges::count_if(invocation.arguments, goes_to_standard_output) > 1)
    reject("only one of the outputs can go to standard output; give the others files");
  for (const Argument& argument : invocation.arguments) {
    if (const auto& kind = argument.option->writes) add_output(argument, *kind, uses_);
  }
  if (command.add_files) command.add_files(settings, uses_);
  uses_.uses(settings.options);
  uses_.reads(settings.suite, "--suite");
  uses_.reads(settings.baseline, "--baseline");
  uses_.reads(settings.data.source, "--data");
  uses_.reads(settings.ultralytics_metadata, "--ultralytics");
  try {
    add_operands(invocation, settings);
    if (!settings.against.empty()) add_reference(split_operand(settings.against, command));
  } catch (const InputError&) {
    obstacle_ = std::current_exception();
  }
  uses_.check();
}

void CommandFiles::add_operands(const Invocation& invocation, const Settings& settings) {
  const Command& command = *invocation.command;
  if (command.operand == "ACTION") return;
  for (const std::string& operand : invocation.operands) {
    if (command.takes_one_model()) add_model(operand, true);
    uses_.reads(operand, "the file");
  }
  if (command.operand != "MODEL...") return;
  jobs_ = expand_jobs(invocation, settings);
  for (const JobSpec& job : jobs_) uses_.uses(job.settings.options);
  // A suite's models need not fit in memory together.
  const bool keep = settings.suite.empty();
  for (const JobSpec& job : jobs_) {
    if (keep || uses_.writes_any()) add_model(job.path, keep);
  }
}

void CommandFiles::add_reference(const ModelLine& line) {
  uses_.reads(line.path, "--against");
  if (!data::is_tensor_file(line.path)) add_model(line.path, true);
  uses_.uses(apply_all(line.own).options);
}

void CommandFiles::add_model(const fs::path& path, bool keep) {
  const auto [entry, is_new] = models_.try_emplace(path);
  if (!is_new) return;
  uses_.reads(path, "the model");
  try {
    const Model model = Model::from_file(path);
    uses_.reads(model);
    if (keep) entry->second = model;
  } catch (...) {
    // The command says so, in its own way.
    entry->second = std::current_exception();
  }
}

void CommandFiles::require_complete() const {
  if (obstacle_) std::rethrow_exception(obstacle_);
}

Model Call::model(const fs::path& path) const { return files.model(path); }

const std::vector<JobSpec>& Call::jobs() const { return files.jobs(); }

Model CommandFiles::model(const fs::path& path) const {
  if (const auto entry = models_.find(path); entry != models_.end()) {
    if (const auto* const model = std::get_if<Model>(&entry->second)) return *model;
    if (const auto* const error = std::get_if<std::exception_ptr>(&entry->second))
      std::rethrow_exception(*error);
  }
  return Model::from_file(path);
}

}  // namespace trtdyno::cli
