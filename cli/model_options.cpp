#include <limits>

#include "core/fail.hpp"
#include "core/units.hpp"
#include "data/shape_grammar.hpp"
#include "option.hpp"

namespace trtdyno::cli {
namespace {

void add_dims(Settings& settings, const Argument& argument) {
  for (const std::string& entry : split(argument.value, ",")) {
    const std::size_t equals = entry.rfind('=');
    if (equals == std::string::npos)
      reject("--dim: expected NAME=SIZE, such as height=224, got {}", quote(entry));
    const std::int64_t size = parse_integer("--dim", trim(entry.substr(equals + 1)), 0, kMostInt);
    add_named(settings.options.inputs.dims, {{std::string(trim(entry.substr(0, equals))), size}},
              argument);
  }
}

/// A name and a path may both hold '=', so a file that exists decides.
void add_input(Settings& settings, const Argument& argument) {
  const std::string& text = argument.value;
  std::size_t equals = text.find('=');
  for (std::size_t at = equals; at != std::string::npos; at = text.find('=', at + 1)) {
    if (!path_exists(text.substr(equals + 1)) && path_exists(text.substr(at + 1))) equals = at;
  }
  const bool unnamed = equals == std::string::npos || path_exists(text);
  settings.options.inputs.files.push_back(
      unnamed ? InputFile{"", text} : InputFile{text.substr(0, equals), text.substr(equals + 1)});
}

}  // namespace

const OptionGroup& backend_options() {
  static const OptionGroup group{
      "Backend",
      {
          {"backend", "NAME",
           "auto (default; or TRTDYNO_BACKEND), tensorrt, tensorrt-rtx, ort-cuda, ort-cpu or "
           "trtexec",
           [](Settings& s, const Argument& a) { s.options.backend.name = a.value; }},
          {"device", "N", "The GPU's CUDA index",
           [](Settings& s, const Argument& a) { s.options.backend.device = to_int(a, 0, 1023); }},
          {"threads", "N", "ONNX Runtime's threads (default: one per core)",
           [](Settings& s, const Argument& a) { s.options.backend.threads = to_int(a, 1, 1024); }},
          {"library", "PATH", "The backend's library or its folder, instead of a search",
           [](Settings& s, const Argument& a) { s.options.backend.library = a.value; }},
          {"driver", "NAME", "How TensorRT is reached: native or python",
           [](Settings& s, const Argument& a) { s.options.backend.driver = a.value; }},
          {"dla-core", "N", "Build for and run on this DLA core",
           [](Settings& s, const Argument& a) { s.options.backend.dla_core = to_int(a, 0, 255); }},
          {"plugin", "FILE...", "A plugin library whose creators register themselves",
           [](Settings& s, const Argument& a) { s.options.backend.plugins.emplace_back(a.value); }},
          {"dynamic-plugin", "FILE...", "A plugin library for TensorRT's registry to load",
           [](Settings& s, const Argument& a) {
             s.options.backend.dynamic_plugins.emplace_back(a.value);
           }},
          {"trtexec", "PROGRAM", "For --backend trtexec: its path (default: on PATH)",
           [](Settings& s, const Argument& a) { s.options.backend.trtexec.program = a.value; }},
          {"trtexec-arg", "FLAG...", "One more flag for it, as in --trtexec-arg=--avgTiming=4",
           [](Settings& s, const Argument& a) {
             s.options.backend.trtexec.arguments.push_back(a.value);
           }},
      }};
  return group;
}

const OptionGroup& shape_options() {
  static const OptionGroup group{
      "Shapes",
      {
          {"shape", "NAME:SHAPE...", "An input's shape, such as images:1x3x224x224",
           [](Settings& s, const Argument& a) {
             add_named(s.options.inputs.shapes, data::parse_shapes(a.flag(), {a.value}), a);
           }},
          {"batch", "N", "The free batch dimension (default: 1)",
           [](Settings& s, const Argument& a) { s.options.inputs.batch = to_int(a, 1, kMostInt); }},
          {"dim", "NAME=SIZE...", "A free dimension by its symbolic name", add_dims},
          {"value", "NAME:VALUES...",
           "The elements of a small input, such as the shape tensor size:2x3",
           [](Settings& s, const Argument& a) {
             add_named(s.options.inputs.values, data::parse_values(a.flag(), {a.value}), a);
           }},
      }};
  return group;
}

const OptionGroup& content_options() {
  static const OptionGroup group{
      "Input data",
      {
          {"input", "[NAME=]FILE...",
           "An image, a .npy, .npz, Polygraphy .json or raw file, or a folder", add_input},
          {"generated-inputs", "",
           "Generate inputs even where their values decide the work, or the data lack them",
           [](Settings& s, const Argument&) { s.options.inputs.generated = true; }},
          {"seed", "N", "The seed of generated inputs and of a search (default: 0)",
           [](Settings& s, const Argument& a) {
             s.options.inputs.seed = static_cast<std::uint64_t>(
                 parse_integer(a.flag(), a.value, 0, std::numeric_limits<std::int64_t>::max()));
           }},
      }};
  return group;
}

const OptionGroup& load_options() {
  static const OptionGroup group{
      "Loading (TensorRT)",
      {
          {"use-profile", "N", "The optimisation profile to run with (default: 0)",
           [](Settings& s, const Argument& a) { s.options.load.profile = to_int(a, 0, 1023); }},
          {"runtime-cache", "FILE", "TensorRT-RTX's cache of compiled kernels",
           [](Settings& s, const Argument& a) { s.options.cache.runtime_cache = a.value; }},
          {"allow-host-code", "", "Let an engine that you trust run the host code that it carries",
           [](Settings& s, const Argument&) { s.options.load.allow_host_code = true; }},
          {"lean-runtime", "FILE", "The lean runtime to load a version-compatible engine with",
           [](Settings& s, const Argument& a) { s.options.load.lean_runtime = a.value; }},
          {"refit", "FILE", "An ONNX model whose weights a refittable or stripped engine takes",
           [](Settings& s, const Argument& a) { s.options.load.refit = a.value; }},
          {"weight-budget", "SIZE", "The streamed weights that stay on the GPU: auto, 50% or 2GiB",
           [](Settings& s, const Argument& a) { s.options.load.weight_budget = a.value; }},
      }};
  return group;
}

}  // namespace trtdyno::cli
