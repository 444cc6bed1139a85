#include "runtime/file_uses.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "data/images/presets.hpp"
#include "data/text/tokeniser.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno::runtime {
namespace {

/// A link may lead to a file that the command has yet to write.
bool lead_to_one_file(const fs::path& a, const fs::path& b) {
  return same_file(follow_links(a), follow_links(b));
}

void require_fitting_extension(const fs::path& path, FileKind kind) {
  const std::string extension = lowercase(path.extension().string());
  if (kind == FileKind::engine && extension == ".onnx")
    reject(
        "{} names an ONNX file, and this is an engine; name it .engine, or use `trtdyno convert`",
        quote(path.string()));
  if (kind == FileKind::onnx && holds(Names{".engine", ".plan", ".trt"}, extension))
    reject("{} names an engine, and this is an ONNX model; name it .onnx, or use `trtdyno build`",
           quote(path.string()));
}

}  // namespace

void FileUses::reads(const fs::path& path, const std::string& role) {
  if (!path.empty()) inputs_.try_emplace(path, role);
}

void FileUses::reads(const Model& model) {
  const ModelData& data = data_of(model);
  reads(data.path, "the model");
  if (const graph::OnnxModel* const onnx = data.onnx_or_null()) {
    for (const StampedFile& file : onnx->weight_files) reads(file.path(), "the model's weights");
  } else if (!data.path.empty()) {
    reads(manifest_path(data.path), "the engine's manifest");
  }
  for (const fs::path& file : data::configs_beside(data.path))
    reads(file, "the model's configuration");
  for (const fs::path& file : data::tokenizer_files(data.path))
    reads(file, "the model's tokenizer");
}

void FileUses::uses(const Options& options) {
  const BackendOptions& backend = options.backend;
  reads(backend.library, "--library");
  reads(backend.trtexec.program, "--trtexec");
  for (const fs::path& file : backend.plugins) reads(file, "--plugin");
  for (const fs::path& file : backend.dynamic_plugins) reads(file, "--dynamic-plugin");
  for (const InputFile& file : options.inputs.files) reads(file.path, "--input");
  reads(options.inputs.data.source, "--data");
  reads(options.recipe.calibration.data, "--calib");
  reads(options.load.lean_runtime, "--lean-runtime");
  reads(options.load.refit, "--refit");
  for (const std::string& file : options.recipe.builder.embedded_plugins)
    reads(file, "--embed-plugin");
  reads(data::preprocess_file(options.images.preprocess), "--preprocess");
  reads(options.labels.list, "--labels");
  reads(options.text.tokenizer, "--tokenizer");
  reads(options.labels.class_map, "--class-map");
  const CalibrationOptions& calibration = options.recipe.calibration;
  calibration.data.empty() ? reads(calibration.cache, "--calib-cache")
                           : reserves(calibration.cache, "--calib-cache");
  if (!calibration.data.empty() && !calibration.cache.empty())
    reserves(calibration.cache.string() + ".old", "the old --calib-cache");
  for (const auto& [cache, role] : {std::pair{options.cache.timing_cache, "--timing-cache"},
                                    std::pair{options.cache.runtime_cache, "--runtime-cache"}}) {
    reserves(cache, role);
    if (!cache.empty()) reads(cache.string() + ".lock", fmt::format("the lock of {}", role));
  }
}

void FileUses::writes(const fs::path& path, const std::string& role, FileKind kind) {
  if (!path.empty()) outputs_.push_back({path, role, kind});
}

void FileUses::saves_model(const fs::path& path, const std::string& role, FileKind kind) {
  writes(path, role, kind);
  if (path.empty() || is_stream(path)) return;
  models_.emplace(path, kind);
  if (kind == FileKind::engine) {
    writes(manifest_path(path), "the engine's manifest", FileKind::manifest);
  } else {
    reserves(path.string() + ".data", "the new model's weights");
  }
}

void FileUses::reserves(const fs::path& path, const std::string& role) {
  // The points of a sweep share their caches.
  const auto is_it = [&](const Output& known) { return known.path == path && known.role == role; };
  if (!path.empty() && std::ranges::none_of(outputs_, is_it)) outputs_.push_back({path, role});
}

void FileUses::check_is_unshared(const Output& output) const {
  const std::string name = quote(output.path.string());
  for (const auto& [path, role] : inputs_) {
    if (lead_to_one_file(output.path, path))
      reject("{} would replace {} {}, which is an input; choose another name", output.role, role,
             name);
  }
  for (const Output& other : outputs_) {
    if (other.role != output.role && lead_to_one_file(output.path, other.path))
      reject(
          "{} is named for two outputs, {} and {}, so one would replace the other; give each "
          "its own file",
          name, output.role, other.role);
  }
}

void FileUses::check() const {
  for (const Output& output : outputs_) {
    if (!is_stream(output.path)) check_is_unshared(output);
  }
  for (const auto& [path, role, kind] : outputs_) {
    if (!kind) continue;
    require_writable(path);
    if (is_stream(path)) continue;
    if (const FileKind found = kind_of_file(path); !may_replace(*kind, path, found))
      reject("{} would replace {}, which is {}; choose another name, or remove that file first",
             role, quote(path.string()), describe(found));
  }
  for (const auto& [path, kind] : models_) require_fitting_extension(path, kind);
}

}  // namespace trtdyno::runtime
