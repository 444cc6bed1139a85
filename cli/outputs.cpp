#include "outputs.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::cli {
namespace {

bool is_device(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

std::vector<fs::path> outputs_of(const Settings& settings) {
  std::vector<fs::path> paths{settings.log, settings.output, settings.saved_inputs,
                              settings.debug_output, settings.exported_network};
  for (const fs::path& path : settings.documents()) {
    if (path != "-") paths.push_back(path);
  }
  std::erase_if(paths, [](const fs::path& path) { return path.empty() || is_device(path); });
  return paths;
}

std::vector<fs::path> inputs_of(const Names& operands, const Settings& settings) {
  const Options& options = settings.options;
  std::vector<fs::path> paths{settings.ultralytics_metadata,
                              settings.suite,
                              settings.baseline,
                              settings.data.source,
                              settings.against,
                              options.recipe.calibration.data,
                              options.recipe.calibration.cache,
                              options.labels.list,
                              options.labels.class_map,
                              options.images.preprocess,
                              options.cache.timing_cache,
                              options.cache.runtime_cache,
                              options.backend.library,
                              options.load.lean_runtime};
  paths.insert(paths.end(), operands.begin(), operands.end());
  paths.insert(paths.end(), options.backend.plugins.begin(), options.backend.plugins.end());
  paths.insert(paths.end(), options.backend.dynamic_plugins.begin(),
               options.backend.dynamic_plugins.end());
  for (const InputFile& file : options.inputs.files) paths.push_back(file.path);
  return paths;
}

}  // namespace

void protect(const Settings& settings, const std::vector<fs::path>& inputs) {
  for (const fs::path& output : outputs_of(settings)) {
    const auto clashes = [&](const fs::path& input) {
      return !input.empty() && same_file(input, output);
    };
    if (std::ranges::any_of(inputs, clashes)) {
      reject("writing {} would replace a file that this command needs; choose another name",
             quote(output.string()));
    }
  }
}

void protect_inputs(const Settings& settings, const Names& operands) {
  protect(settings, inputs_of(operands, settings));
}

void check_outputs(const Invocation& invocation, const Settings& settings) {
  if (std::ranges::count(settings.documents(), "-") > 1) {
    reject("only one of the outputs can go to standard output; give the others files");
  }
  protect_inputs(settings, invocation.operands);
  const std::vector<fs::path> outputs = outputs_of(settings);
  for (const fs::path& output : outputs) {
    if (std::ranges::count_if(
            outputs, [&](const fs::path& other) { return same_file(output, other); }) > 1) {
      reject("{} is named for two outputs; give each its own file", quote(output.string()));
    }
    require_writable(output);
  }
}

Model open_model(const fs::path& path, const Settings& settings) {
  Model model = Model::from_file(path);
  const runtime::ModelData& data = runtime::data_of(model);
  protect(settings,
          data.onnx ? data.onnx->weight_files : std::vector{runtime::manifest_path(path)});
  protect(settings, {path});
  return model;
}

}  // namespace trtdyno::cli
