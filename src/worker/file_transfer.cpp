#include "worker/file_transfer.hpp"

#include <fstream>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "data/array_file.hpp"
#include "data/images/presets.hpp"
#include "data/objects/yolo_set.hpp"
#include "data/sets/dataset.hpp"
#include "data/sets/image_set.hpp"
#include "data/text/tokeniser.hpp"
#include "prepare/calibrator.hpp"
#include "prepare/prepare.hpp"
#include "prepare/real_inputs.hpp"

namespace trtdyno::worker {
namespace {

/// How many images to send, of which `wanted` are read. A model whose batch is fixed reads at least
/// that many.
std::size_t images_to_send(std::size_t wanted, const Request& request) {
  std::int64_t batch = request.parameters.options.inputs.batch.value_or(1);
  for (const Model& model : request.models) {
    const graph::OnnxModel* const onnx = runtime::data_of(model).onnx_or_null();
    for (const Port& input : onnx != nullptr ? onnx->signature.inputs : std::vector<Port>()) {
      if (input.shape.size() == 4) batch = std::max(batch, input.shape.front());
    }
  }
  return std::max(wanted, static_cast<std::size_t>(batch));
}

/// The worker then finds the image broken, and deals with it as this process would.
Bytes image_or_nothing(const fs::path& path) {
  try {
    return read_file(path);
  } catch (const InputError&) {
    return {};
  }
}

/// Changes when any of the files does, without reading them.
std::string stamp_of(const std::vector<fs::path>& files) {
  std::string stamps;
  for (const fs::path& file : files) {
    std::error_code ignored;
    stamps += fmt::format("{} {} {}\n", fs::absolute(file).string(), fs::file_size(file, ignored),
                          fs::last_write_time(file, ignored).time_since_epoch().count());
  }
  return content_hash({as_bytes(stamps)});
}

}  // namespace

bool FileTransfer::open_folder(const std::string& key) {
  const bool lacking = !holds(held_, key) && !holds(packed_.keep, key);
  packed_.keep.push_back(key);
  return lacking;
}

fs::path FileTransfer::rename(const fs::path& here, const fs::path& there) {
  if (here != there) renamed_.emplace_back(there, here);
  return there;
}

fs::path FileTransfer::place(const fs::path& path) {
  if (path.empty() || !path_exists(path)) return path;
  if (shares_files_) return rename(path, fs::absolute(path));
  if (is_folder(path)) return place_set(path, SIZE_MAX);
  const std::string key = stamp_of({path});
  const fs::path target = key / path.filename();
  if (open_folder(key)) packed_.files[target] = read_file(path);
  return rename(path, store_ / target);
}

/// Of images, the worker gets just `count`, evenly spread.
fs::path FileTransfer::place_set(const fs::path& folder, std::size_t count) {
  if (!shares_files_ && data::is_yolo_source(folder))
    reject("a worker on another machine cannot be sent {}; give the folder of its images",
           quote(folder.string()));
  if (shares_files_ || !is_folder(folder)) return place(folder);
  std::vector<fs::path> files;
  if (data::is_image_source(folder)) {
    const auto images = data::open_images(folder, reporter_);
    for (const std::size_t index : images->spread(std::min(count, images->size())))
      files.push_back(folder / images->name_of(index));
  } else {
    files = data::list_array_files(folder);
  }
  const std::string key = stamp_of(files);
  const fs::path target = fs::path(key) / "data";
  if (open_folder(key)) {
    for (const fs::path& file : files)
      packed_.files[target / file.lexically_relative(folder)] = image_or_nothing(file);
  }
  return rename(folder, store_ / target);
}

std::string FileTransfer::place(const Model& model) {
  const runtime::ModelData& data = runtime::data_of(model);
  if (shares_files_ && data.is_at_path()) return place(data.path);
  std::vector<fs::path> configs = data::configs_beside(data.path);
  std::ranges::copy(data::tokenizer_files(data.path), std::back_inserter(configs));
  const std::string name = prepare::name_for(data.path);
  const std::string manifest = data.manifest ? runtime::encode_manifest(*data.manifest) : "";
  const fs::path key =
      content_hash({as_bytes(data.identity().hash + name + manifest + stamp_of(configs))});
  if (open_folder(key)) {
    packed_.files[key / name] = data.content();
    if (data.manifest) packed_.files[runtime::manifest_path(key / name)] = Bytes::own(manifest);
    for (const fs::path& config : configs)
      packed_.files.try_emplace(key / config.filename(), read_file(config));
    for (auto& [file, content] : data.weight_contents()) packed_.files[key / file] = content;
  }
  return rename(data.path.empty() ? fs::path(name) : data.path, store_ / key / name);
}

void FileTransfer::place_sets(Request& request) {
  DataOptions& timed = request.parameters.options.inputs.data;
  timed.source = place_set(
      timed.source, images_to_send(timed.samples.value_or(prepare::kUsualSamplesToTime), request));
  CalibrationOptions& calibration = request.parameters.options.recipe.calibration;
  calibration.data = place_set(calibration.data,
                               images_to_send(prepare::calibration_samples(calibration), request));
  if (shares_files_ || calibration.cache.empty()) return;
  if (!path_exists(calibration.cache))
    reject("--calib-cache: a worker cannot save {}; make it first, with `trtdyno convert`",
           quote(calibration.cache.string()));
  calibration.cache = place(calibration.cache);
}

void FileTransfer::place_files_of(Options& options) {
  for (InputFile& file : options.inputs.files) file.path = place(file.path);
  if (const fs::path config = data::preprocess_file(options.images.preprocess); !config.empty())
    options.images.preprocess = place(config);
  if (fs::path& tokenizer = options.text.tokenizer; !tokenizer.empty())
    tokenizer = place(data::find_tokenizer(tokenizer, {}));
  if (!shares_files_) return;
  // This process may have changed its folder since the worker started.
  for (fs::path* file : {&options.recipe.calibration.cache, &options.cache.timing_cache,
                         &options.cache.runtime_cache})
    *file = file->empty() ? *file : rename(*file, fs::absolute(*file));
  BackendOptions& backend = options.backend;
  for (fs::path* file : {&backend.library, &options.load.lean_runtime, &options.load.refit})
    *file = place(*file);
  for (std::string& library : options.recipe.builder.embedded_plugins) library = place(library);
  // A bare name is looked up on PATH.
  if (fs::path& program = backend.trtexec.program; program.has_parent_path())
    program = place(program);
  for (auto* libraries : {&backend.plugins, &backend.dynamic_plugins}) {
    for (fs::path& library : *libraries) library = place(library);
  }
}

RemoteRequest FileTransfer::pack(Request request) {
  if (runtime::has_callbacks(request.parameters.options.recipe))
    reject("a callback cannot run in a worker; leave out one of the two");
  for (const Model& model : request.models) packed_.models.push_back(place(model));
  place_sets(request);
  place_files_of(request.parameters.options);
  packed_.order = std::move(request.parameters);
  return std::move(packed_);
}

std::string FileTransfer::unpack(std::string text) const {
  for (const auto& [there, here] : renamed_) text = join(split(text, there), here);
  return text;
}

void FileTransfer::unpack(Json& json) const {
  if (json.is_string()) json = unpack(json.get<std::string>());
  if (!json.is_structured()) return;
  for (Json& item : json) unpack(item);
}

void store_files(const RemoteRequest& remote, const fs::path& store) {
  for (const fs::path& folder : list_folder(store)) {
    if (!holds(remote.keep, folder.filename().string())) fs::remove_all(folder);
  }
  for (const auto& [name, bytes] : remote.files) {
    const fs::path relative = fs::path(name).lexically_normal();
    if (relative.empty() || relative.is_absolute() || *relative.begin() == "..")
      reject("the file {} would lie outside the worker's folder", quote(name));
    fs::create_directories((store / relative).parent_path());
    // Nobody else reads them, and they need not outlast a crash.
    if (!(std::ofstream(store / relative, std::ios::binary) << bytes.text() << std::flush))
      fail("the worker cannot write {}: {}; set its TMPDIR", quote(name), last_system_error());
  }
}

}  // namespace trtdyno::worker
