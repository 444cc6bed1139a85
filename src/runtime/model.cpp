#include <istream>
#include <ostream>
#include <sstream>

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/text_file.hpp"
#include "graph/parse.hpp"
#include "runtime/file_uses.hpp"
#include "runtime/model_data.hpp"

namespace trtdyno {
namespace {

using detail::ModelData;

[[noreturn]] void reject_truncated(const ModelData& model, std::uint64_t wanted) {
  reject("{} is a truncated engine: it has {} bytes of {}; copy or build it again", model.label(),
         model.bytes.size(), wanted);
}

void attach_manifest(ModelData& model) {
  const fs::path path = runtime::manifest_path(model.path);
  if (model.path.empty() || !path_exists(path)) return;
  try {
    runtime::Manifest manifest = runtime::decode_manifest(read_text_bytes(path).text());
    if (manifest.plan_hash != model.identity().hash) {
      reject("it describes other bytes, so the engine was replaced or is {}",
             model.bytes.size() < manifest.plan_bytes ? "truncated" : "damaged");
    }
    model.manifest = std::move(manifest);
  } catch (const InputError& error) {
    model.manifest_problem = fmt::format("ignoring {}: {}", quote(path.string()), error.what());
  }
}

/// A link may lead to where the model itself really lies, as in Hugging Face's cache, and no
/// further.
Model with_weights_inside(Model model) {
  const ModelData& data = runtime::data_of(model);
  if (!data.onnx) return model;
  std::error_code ignored;
  const std::array homes{fs::canonical(data.onnx->folder, ignored),
                         fs::canonical(data.path, ignored).parent_path()};
  for (const StampedFile& weights : data.onnx->weight_files) {
    const fs::path& file = weights.path();
    const fs::path real = fs::canonical(file, ignored);
    const auto holds_it = [&](const fs::path& home) {
      return !home.empty() && std::ranges::mismatch(home, real).in1 == home.end();
    };
    if (std::ranges::none_of(homes, holds_it))
      reject("{} keeps weights in {}, a link that leads outside its folder; copy the weights there",
             data.label(), quote(file.string()));
  }
  return model;
}

Model recognise(Bytes bytes, const fs::path& path, const fs::path& weights_folder,
                std::optional<StampedFile> file = {}) {
  auto model = std::make_shared<ModelData>();
  model->path = path;
  model->file = std::move(file);
  if (bytes.empty()) reject("{} is empty; copy or export it again", model->label());
  if (const auto metadata = runtime::ultralytics_prefix(bytes.view())) {
    model->ultralytics_metadata = *metadata;
    // A copy, since TensorRT expects a plan to be aligned.
    bytes = Bytes::own(std::string(bytes.from(sizeof(std::uint32_t) + metadata->size()).text()));
  }
  model->bytes = bytes;
  if (const auto header = runtime::read_plan_header(bytes.view())) {
    if (bytes.size() < header->least_size) reject_truncated(*model, header->least_size);
    model->plan = header;
    attach_manifest(*model);
  } else {
    model->onnx = graph::read_onnx(bytes, weights_folder, model->label());
  }
  return detail::Access::wrap<Model>(model);
}

/// A model may be saved over its own file, so that is no input here.
void require_saveable(const ModelData& model, const fs::path& path) {
  runtime::FileUses files;
  files.saves_model(path, "saving the model",
                    model.plan ? runtime::FileKind::engine : runtime::FileKind::onnx);
  files.check();
}

/// What goes before the plan.
std::string prefix_for(const ModelData& model, const SaveOptions& options) {
  if (!model.plan) reject("{} is an ONNX model; this is only for an engine", model.label());
  if (options.ultralytics_metadata.empty()) return "";
  const Json metadata = try_parse_json(options.ultralytics_metadata);
  if (!metadata.is_object()) reject("the Ultralytics metadata must be a JSON object");
  return runtime::make_ultralytics_prefix(metadata.dump(-1, ' ', true));
}

}  // namespace

std::string ModelData::label() const { return path.empty() ? "the model" : quote(path.string()); }

ModelIdentity ModelData::identity() const {
  if (stands_for) return stands_for->identity();
  std::call_once(hashed_, [&] {
    hash_ = hash_of([&](const ByteSink& sink) {
      sink(content().view());
      if (!onnx) return;
      for (const StampedFile& weights : onnx->weight_files) weights.read_in_pieces(sink);
      if (bytes.empty() && !serialised().path.empty())
        StampedFile(serialised().path.string() + ".data").read_in_pieces(sink);
    });
  });
  return {path.string(), hash_};
}

const graph::Serialised& ModelData::serialised() const {
  std::call_once(written_, [&] { serialised_ = graph::serialise(*onnx_or_null()->graph); });
  return serialised_;
}

const Bytes& ModelData::content() const {
  return onnx && bytes.empty() ? serialised().bytes : bytes;
}

std::map<fs::path, Bytes> ModelData::weight_contents() const {
  std::map<fs::path, Bytes> contents;
  if (!onnx) return contents;
  for (const StampedFile& weights : onnx->weight_files)
    contents[weights.path().lexically_relative(onnx->folder)] = weights.read();
  if (bytes.empty() && !serialised().path.empty()) {
    const fs::path weights = serialised().path.string() + ".data";
    contents[weights.filename()] = map_file(weights);
  }
  return contents;
}

bool ModelData::is_at_path() const {
  return file && file->unchanged() && same_file(path, file->absolute_path()) &&
         (!onnx || std::ranges::all_of(onnx->weight_files, &StampedFile::unchanged));
}

void ModelData::require_weights_unchanged() const {
  if (stands_for) stands_for->require_weights_unchanged();
  if (onnx) std::ranges::for_each(onnx->weight_files, &StampedFile::require_unchanged);
}

Model runtime::model_of(graph::Graph graph) {
  auto model = std::make_shared<ModelData>();
  model->onnx = graph::describe(std::move(graph));
  return detail::Access::wrap<Model>(model);
}

Model runtime::model_for(const Model& source, graph::Graph graph,
                         const std::vector<Rewrite>& rewrites) {
  auto model = std::make_shared<ModelData>();
  model->stands_for = detail::Access::share(source);
  model->path = model->stands_for->path;
  model->onnx = graph::describe(std::move(graph));
  model->rewrites = model->stands_for->rewrites;
  model->rewrites.insert(model->rewrites.end(), rewrites.begin(), rewrites.end());
  return detail::Access::wrap<Model>(model);
}

Model runtime::model_of_plan(Bytes plan, std::optional<Manifest> manifest) {
  auto model = std::make_shared<ModelData>();
  model->plan = read_plan_header(plan.view()).value_or(PlanHeader{});
  model->bytes = std::move(plan);
  model->manifest = std::move(manifest);
  return detail::Access::wrap<Model>(model);
}

Model Model::from_file(const fs::path& path) {
  if (is_folder(path))
    reject("{} is a folder; name an ONNX file or an engine", quote(path.string()));
  // Links are not resolved: Hugging Face's cache links a model and its weights to other folders.
  const fs::path folder = fs::absolute(path).parent_path();
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored))
    return with_weights_inside(recognise(read_file(path), path, folder));
  const StampedFile file(path);
  if (file.size() > graph::kLargestOnnxFile) {
    const Bytes unread = map_file(path);
    if (!runtime::read_plan_header(unread.view()) && !runtime::ultralytics_prefix(unread.view()))
      graph::check_size(unread.view(), quote(path.string()));
  }
  return with_weights_inside(recognise(file.read(), path, folder, file));
}

Model Model::from_bytes(std::vector<std::byte> bytes, const fs::path& weights_folder) {
  return with_weights_inside(recognise(Bytes::own(std::move(bytes)), {}, weights_folder));
}

Model Model::from_stream(std::istream& stream, const fs::path& weights_folder) {
  if (!stream) reject("the model's stream cannot be read");
  std::ostringstream content;
  content << stream.rdbuf();
  return with_weights_inside(recognise(Bytes::own(std::move(content).str()), {}, weights_folder));
}

bool Model::is_engine() const { return data_->plan.has_value(); }

std::span<const std::byte> Model::bytes() const { return data_->content().view(); }

void Model::save(const fs::path& path, const SaveOptions& options) const {
  require_saveable(*data_, path);
  if (const graph::OnnxModel* const onnx = data_->onnx_or_null();
      onnx != nullptr && options.ultralytics_metadata.empty()) {
    const bool is_whole = !onnx->bytes.empty() && onnx->weight_files.empty();
    is_whole ? write_atomically(path, {onnx->bytes.view()}) : graph::save(*onnx->graph, path);
    return;
  }
  const std::string prefix = prefix_for(*data_, options);
  std::optional<std::string> manifest;
  if (data_->manifest) manifest = runtime::encode_manifest(*data_->manifest);
  write_with_sidecar(path, {as_bytes(prefix), bytes()}, runtime::manifest_path(path), manifest);
}

void Model::write(std::ostream& stream, const SaveOptions& options) const {
  stream << prefix_for(*data_, options) << data_->bytes.text() << std::flush;
  if (!stream) reject("the engine could not be written to its stream");
}

}  // namespace trtdyno
