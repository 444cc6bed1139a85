#include "runtime/recipe_options.hpp"

#include <fmt/format.h>

#include "core/signature.hpp"
#include "core/text.hpp"
#include "data/shape_grammar.hpp"

namespace trtdyno::runtime {
namespace {

std::string spell(const std::string& text) { return data::spell_name(text); }
std::string spell(DType dtype) { return std::string(to_string(dtype)); }
std::string spell(std::uint64_t bytes) { return std::to_string(bytes) + "B"; }
std::string spell(bool on) { return on ? "on" : "off"; }
std::string spell(const ShapeRange& range) { return format_range(range); }
std::string spell(const Names& formats) { return join(formats, "+"); }

template <class Value>
std::string spell(const std::map<std::string, Value>& named) {
  Names entries;
  for (const auto& [name, value] : named) entries.push_back(spell(name) + ":" + spell(value));
  return join(entries, ",");
}

class Lister {
 public:
  void flag(const char* name, bool on) {
    if (on) options_[name] = "";
  }
  void text(const char* name, const std::string& value) {
    if (!value.empty()) options_[name] = value;
  }
  template <class Value>
  void value(const char* name, const Value& value) {
    if (!value.empty()) options_[name] = spell(value);
  }
  template <class Item>
  void list(const char* name, const std::vector<Item>& items, std::string_view separator = ",") {
    Names entries;
    for (const Item& item : items) entries.push_back(spell(item));
    if (!items.empty()) options_[name] = join(entries, separator);
  }
  OptionValues finish() { return std::move(options_); }

 private:
  OptionValues options_;
};

void list_edits(Lister& out, const NetworkEdits& edits) {
  out.list("mark-output", edits.mark_outputs);
  out.list("exclude-output", edits.exclude_outputs);
  out.value("layer-precision", edits.layer_precisions);
  out.value("tensor-type", edits.tensor_types);
  out.value("tensor-format", edits.tensor_formats);
  out.list("debug-tensor", edits.debug_tensors);
  out.flag("debug-unfused", edits.debug_unfused);
  out.flag("on_network", edits.on_network != nullptr);
}

void list_calibration(Lister& out, const CalibrationOptions& calibration) {
  out.text("calib", calibration.data);
  if (calibration.samples) out.text("calib-samples", std::to_string(*calibration.samples));
  out.text("calib-method", calibration.method);
  if (calibration.percentile)
    out.text("calib-percentile", fmt::format("{}", *calibration.percentile));
  out.text("calib-cache", calibration.cache);
}

void list_builder(Lister& out, const BuilderOptions& builder) {
  out.list("profile", builder.profiles, " ");
  if (builder.optimization_level)
    out.value("opt-level", std::to_string(*builder.optimization_level));
  out.value("memory-pool", builder.memory_pools);
  out.flag("no-tf32", !builder.tf32);
  out.flag("sparsity", builder.sparsity);
  out.flag("direct-io", builder.direct_io);
  out.value("tactic-source", builder.tactic_sources);
  out.value("preview", builder.preview_features);
  out.value("profiling-verbosity", builder.profiling_verbosity);
  out.flag("version-compatible", builder.version_compatible);
  out.flag("exclude-lean-runtime", builder.exclude_lean_runtime);
  out.value("hardware-compatible", builder.hardware_compatibility);
  out.list("target-gpu", builder.target_gpus);
  out.flag("gpu-fallback", builder.gpu_fallback);
  out.flag("on_config", builder.on_config != nullptr);
}

}  // namespace

OptionValues options_of(const Recipe& recipe) {
  Lister out;
  out.value("precision", recipe.precision);
  out.flag("timing-only", recipe.timing_only);
  out.value("precision-method", recipe.precision_method);
  out.flag("convert-io", recipe.convert_io);
  list_calibration(out, recipe.calibration);
  out.flag("strongly-typed", recipe.parse.strongly_typed);
  out.value("instance-norm", recipe.parse.instance_norm);
  list_edits(out, recipe.edits);
  list_builder(out, recipe.builder);
  return out.finish();
}

std::string spell_options(const OptionValues& options) {
  Names words;
  for (const auto& [name, value] : options) {
    const bool callback = name.starts_with("on_");
    words.push_back(callback ? name : "--" + name);
    if (!value.empty()) words.push_back(value);
  }
  return printable(shell_line(words));
}

bool has_callbacks(const Recipe& recipe) {
  return recipe.edits.on_network || recipe.builder.on_config;
}

}  // namespace trtdyno::runtime
