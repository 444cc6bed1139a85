#include "api.hpp"
#include "core/names.hpp"
#include "core/signature.hpp"
#include "jobs.hpp"

namespace trtdyno::python {
namespace {

using cli::Argument;
using cli::Option;

/// The command line's options, less those about its files and its output.
class Keywords {
 public:
  Keywords(const std::string& command, const Names& also) : command_(command) {
    for (const cli::OptionGroup* group : find_named(cli::all_commands(), command)->groups) {
      for (const Option& option : group->options) {
        if (group->per_model || holds(also, option.name)) options_[option.name] = &option;
      }
    }
  }

  /// `value` is a bool for a flag, and otherwise a list of bytes.
  void add(const std::string& name, nb::handle value) {
    if (nb::isinstance<nb::bool_>(value)) {
      add_flag(name, nb::cast<bool>(value));
      return;
    }
    const Option& option = find(name);
    if (option.value_name.empty()) throw nb::type_error((name + " takes True or False").c_str());
    Names texts;
    for (const nb::handle item : value) texts.push_back(to_path(item));
    for (const std::string& text : option.repeats() ? texts : Names{join(texts, ",")})
      arguments.push_back({&option, text});
  }

  std::vector<Argument> arguments;

 private:
  const Option& find(const std::string& name) const {
    if (!options_.contains(name)) reject_unknown(command_, "option", name, keys_of(options_));
    return *options_.at(name);
  }

  /// `cuda_graph=False` is --no-cuda-graph, and `cache=True` is the default.
  void add_flag(const std::string& name, bool on) {
    const bool has_opposite = options_.contains("no-" + name);
    if (on && has_opposite && !options_.contains(name)) return;
    const Option& option = find(!on && has_opposite ? "no-" + name : name);
    if (!option.value_name.empty())
      throw nb::type_error((name + " takes " + option.value_name + ", not a bool").c_str());
    if (on || has_opposite) arguments.push_back({&option, ""});
  }

  std::string command_;
  std::map<std::string, const Option*> options_;
};

cli::Settings read_settings(const std::string& command, const nb::dict& given, const Names& also,
                            const nb::dict& tensors) {
  cli::Settings settings = cli::apply_all(read_arguments(command, given, also));
  cli::check_measuring(settings);
  settings.options.inputs.tensors = to_tensors(tensors);
  settings.options.observer = python_observer();
  return settings;
}

}  // namespace

std::vector<cli::Argument> read_arguments(const std::string& command, const nb::dict& given,
                                          const Names& also) {
  Keywords keywords(command, also);
  for (const auto [name, value] : given) keywords.add(nb::cast<std::string>(name), value);
  return keywords.arguments;
}

void define_settings(nb::module_& module) {
  nb::class_<cli::Settings>(module, "Settings");  // NOLINT(bugprone-unused-raii)
  module.def("read_settings", read_settings);
}

}  // namespace trtdyno::python
