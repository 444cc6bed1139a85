#include "backends/tensorrt/failures.hpp"

#include "core/fail.hpp"

namespace trtdyno::tensorrt {
namespace {

constexpr std::size_t kMostParserErrors = 4;
constexpr std::size_t kLongestParserError = 400;

bool mentions(const std::string& errors, std::initializer_list<std::string_view> marks) {
  const std::string text = lowercase(errors);
  return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(text, mark); });
}

void fail_if_out_of_memory(const Release& release, std::string_view doing,
                           const std::string& errors) {
  if (mentions(errors, {"out of memory", "outofmemory", "bad_alloc", "memory allocation",
                        "cuda error 2 "})) {
    fail(
        "{} ran out of memory {}; use a smaller batch or shape, or stop other programs on the "
        "GPU{}",
        release.title(), doing, errors);
  }
}

/// The release that built the plan, if that is known.
std::string builder_version(const runtime::ModelData& plan) {
  if (plan.manifest) return plan.manifest->backend.version;
  return plan.plan ? plan.plan->version : "";
}

/// With no GPU, TensorRT-RTX follows any error with one from looking for the CUDA driver.
std::string without_later_cuda_errors(const std::string& errors) {
  Names lines = split(errors, "\n");
  const auto is_cudas = [](const std::string& line) { return contains(line, "catchCudaError"); };
  const auto first =
      std::ranges::find_if(lines, [](const std::string& line) { return !line.empty(); });
  if (first != lines.end())
    lines.erase(std::remove_if(first + 1, lines.end(), is_cudas), lines.end());
  return join(lines, "\n");
}

std::string plugin_hint(const runtime::ModelData& plan) {
  if (!plan.manifest || plan.manifest->plugins.empty()) return "";
  return fmt::format(" (it was built with {})", printable(join(plan.manifest->plugins)));
}

}  // namespace

void explain_parse_failure(Installation& trt, Builder& builder, const graph::OnnxModel& model,
                           const Names& errors) {
  Names standard;
  Names custom;
  for (const auto& [id, use] : model.operators) {
    if (builder.supports_operator(id.type)) continue;
    if (trt.release.takes_custom_operators() && trt.driver->has_plugin(id.type)) continue;
    (graph::is_standard_operator(id) ? standard : custom).push_back(graph::describe_use(id, use));
  }
  std::string text = fmt::format("{} cannot parse the model", trt.release.title());
  if (!standard.empty()) {
    text += fmt::format(
        "\n  Standard operators that it does not support: {}.\n    Export the model "
        "without them, or use another TensorRT or --backend ort-cuda.",
        join(standard));
  }
  if (!custom.empty()) {
    text += fmt::format("\n  Operators that need a plugin: {}.\n    {}.", join(custom),
                        trt.release.takes_custom_operators()
                            ? "Load it with --plugin or --dynamic-plugin"
                            : "This parser takes none; use --backend tensorrt with --plugin");
  }
  for (const std::string& error : errors | std::views::take(kMostParserErrors)) {
    // An assertion of the parser's that has no words.
    if (trim(error).ends_with("false") && !(standard.empty() && custom.empty())) continue;
    text +=
        "\n  Parser: " +
        printable(join(
            split(
                without_later_cuda_errors(std::string(trim(error))).substr(0, kLongestParserError),
                "\n"),
            ": "));
  }
  reject("{}", text);
}

void explain_build_failure(const Release& release, const std::string& all) {
  fail_if_out_of_memory(release, "building the engine", all);
  const std::string errors = without_later_cuda_errors(all);
  if (mentions(errors, {"api usage error", "error code 4", "error code 3"})) {
    reject("{} refused to build this model with these shapes and options{}", release.title(),
           errors);
  }
  fail("{} failed to build the engine; --log FILE keeps its full log{}", release.title(), errors);
}

void explain_load_failure(const Release& release, const std::string& gpu,
                          const runtime::ModelData& plan, const std::string& errors) {
  fail_if_out_of_memory(release, "loading the engine", errors);
  const std::string label = plan.path.empty() ? "the engine" : plan.label();
  const std::string version = builder_version(plan);
  const std::string built_on = plan.manifest ? plan.manifest->backend.device : "";
  if (mentions(errors, {"host code", "hostcode", "host executable"})) {
    reject(
        "{} carries host code, which loading would run; if you trust it, add --allow-host-code{}",
        label, errors);
  }
  if (mentions(errors, {"plugin"})) {
    reject("{} needs a plugin that is not loaded{}; add --plugin or --dynamic-plugin{}", label,
           plugin_hint(plan), errors);
  }
  if ((!version.empty() && version != release.version()) || mentions(errors, {"version"})) {
    reject(
        "{} was built by another version{}, and this is {}; build it again here, or use that "
        "version{}",
        label, version.empty() ? "" : " (" + printable(version) + ")", release.title(), errors);
  }
  if ((!release.rtx() && !built_on.empty() && built_on != gpu) ||
      mentions(errors, {"incompatible device", "compute capabilit", "expecting compute",
                        "unsupported sm"})) {
    reject("{} was built for another GPU{}, and this is {}; build it again for this one{}", label,
           built_on.empty() || built_on == gpu ? "" : " (" + printable(built_on) + ")", gpu,
           errors);
  }
  if (mentions(errors, {"cuda runtime", "cuda driver", "cuda error"}))
    explain_run_failure(release, "loading the engine", errors);
  reject("{} is truncated or damaged; copy or build it again{}", label, errors);
}

void explain_run_failure(const Release& release, std::string_view doing,
                         const std::string& errors) {
  fail_if_out_of_memory(release, doing, errors);
  fail("{} failed {}; --log FILE keeps its full log{}", release.title(), doing, errors);
}

}  // namespace trtdyno::tensorrt
