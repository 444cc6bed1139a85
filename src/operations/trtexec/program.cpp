#include "operations/trtexec/program.hpp"

#include "core/fail.hpp"
#include "core/process.hpp"
#include "core/units.hpp"

namespace trtdyno::trtexec {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kErrorsShown = 6;

/// It repeats its command line, where a remote target's address may hold a password.
std::string without_secrets(std::string line) {
  const std::string_view flag = "--remoteAutoTuningConfig=";
  const std::size_t at = line.find(flag);
  if (at != std::string::npos)
    line.replace(at + flag.size(), line.find(' ', at) - at - flag.size(), "…");
  return line;
}

}  // namespace

Program::Program(const fs::path& path, Reporter reporter) : path_(path.empty() ? "trtexec" : path) {
  try {
    call({});
  } catch (const BackendError& error) {
    fail("{}; give its path with --trtexec, such as /usr/src/tensorrt/bin/trtexec", error.what());
  }
  const std::string banner = after("[TensorRT v").value_or("");
  const std::int64_t code = to_integer(split(banner, "]").front()).value_or(0);
  release_ = Release::from_code(tensorrt::Family::classic, static_cast<int>(code));
  if (!release_.supported())
    fail("{} is not the trtexec of TensorRT 8.5 or later; it says {}", quote(path_),
         quote(lines_.empty() ? "" : lines_.front()));
  reporter_ = std::move(reporter);
}

BackendIdentity Program::identity() const {
  return {.name = "trtexec",
          .version = release_.version(),
          .library = path_,
          .device = after("Selected Device: ").value_or("")};
}

int Program::call(const Names& flags) {
  lines_.clear();
  const auto keep = [&](std::string_view line) {
    reporter_.log(lines_.emplace_back(without_secrets(std::string(line))));
  };
  Names command{path_};
  command.insert(command.end(), flags.begin(), flags.end());
  ChildProcess child(command, {.on_error_line = keep});
  while (true) {
    reporter_.throw_if_cancelled();
    const auto line = child.read_line(100ms);
    if (line) keep(*line);
    if (!line && child.output_ended()) break;
  }
  child.stop(10s);
  return child.wait();
}

void Program::run(const Names& flags) {
  reporter_.progress({"running trtexec"});
  const int status = call(flags);
  if (status == 0) return;
  Names errors;
  std::ranges::copy_if(lines_, std::back_inserter(errors),
                       [](const std::string& line) { return contains(line, "[E]"); });
  if (errors.empty() && !lines_.empty()) errors = {lines_.back()};
  errors.resize(std::min(errors.size(), kErrorsShown));
  fail("trtexec {}:\n  {}", describe_ending(status), printable_lines(join(errors, "\n  ")));
}

std::optional<std::string> Program::after(std::string_view mark) const {
  for (const std::string& line : lines_) {
    if (contains(line, mark)) return std::string(trim(line.substr(line.find(mark) + mark.size())));
  }
  return std::nullopt;
}

}  // namespace trtdyno::trtexec
