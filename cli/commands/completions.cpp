#include <fmt/format.h>

#include "command.hpp"
#include "core/names.hpp"

namespace trtdyno::cli {
namespace {

std::string for_bash() {
  std::string cases;
  for (const Command& command : all_commands()) {
    Names flags{"--help"};
    for (const OptionGroup* group : command.groups) {
      for (const Option& option : group->options) flags.push_back("--" + option.name);
    }
    cases += fmt::format("    {}) words='{}' ;;\n", command.name, join(flags, " "));
  }
  return fmt::format(R"(_trtdyno() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='{}'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _trtdyno trtdyno
)",
                     join(names_of(all_commands()), " "), cases);
}

std::string for_fish() {
  std::string script;
  for (const Command& command : all_commands()) {
    script += shell_line({"complete", "-c", "trtdyno", "-f", "-n", "__fish_use_subcommand", "-a",
                          command.name, "-d", command.summary}) +
              "\n";
    for (const OptionGroup* group : command.groups) {
      for (const Option& option : group->options) {
        script += shell_line({"complete", "-c", "trtdyno", "-n",
                              "__fish_seen_subcommand_from " + command.name, "-l", option.name,
                              "-d", option.help}) +
                  (option.value_name.empty() ? "\n" : " -r\n");
      }
    }
  }
  return script;
}

ExitStatus run_completions(const Call& call) {
  const std::string& shell = call.operand();
  require_choice("completions", shell, {"bash", "zsh", "fish"});
  if (shell == "zsh") call.console.print("autoload -U +X bashcompinit && bashcompinit\n");
  call.console.print(shell == "fish" ? for_fish() : for_bash());
  return kDone;
}

}  // namespace

Command completions_command() {
  return {.name = "completions",
          .summary = "Print a shell's completions",
          .examples = "Example:\n  eval \"$(trtdyno completions bash)\"",
          .operand = "SHELL",
          .operand_help = "bash, zsh or fish",
          .run = run_completions};
}

}  // namespace trtdyno::cli
