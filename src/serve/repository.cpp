#include "serve/repository.hpp"

#include <algorithm>
#include <regex>

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/file_lock.hpp"
#include "core/scratch_folder.hpp"
#include "core/units.hpp"

namespace trtdyno::serve {
namespace {

int next_version(const fs::path& folder) {
  std::int64_t last = 0;
  for (const fs::path& entry : list_folder(folder))
    last = std::max(last, to_integer(entry.filename().string()).value_or(0));
  if (last >= std::numeric_limits<int>::max())
    reject("{} has a version {}, after which there is no number", quote(folder.string()), last);
  return static_cast<int>(last) + 1;
}

void add_labels(const fs::path& folder, TritonModel& described, Names classes) {
  const auto scores = std::ranges::find_if(described.signature.outputs, [&](const Port& output) {
    return !output.shape.empty() && output.shape.size() <= 2 &&
           output.shape.back() == std::ssize(classes);
  });
  if (scores == described.signature.outputs.end()) return;
  for (std::string& name : classes) name = join(split(name, "\n"), " ");
  const std::string file = fmt::format("labels-{}.txt", described.serving.version);
  write_atomically(folder / file, join(classes, "\n") + "\n");
  described.labels = {scores->name, file};
}

void add_warmup(const fs::path& folder, TritonModel& described, const TensorMap& sample) {
  // Triton takes no sample with an empty tensor.
  if (std::ranges::any_of(sample, [](const auto& entry) { return entry.second.size() == 0; }))
    return;
  fs::create_directories(folder / "warmup");
  WarmupSample one;
  for (const auto& [name, tensor] : sample) {
    const std::string file =
        fmt::format("{}-input-{}", described.serving.version, one.inputs.size());
    write_atomically(folder / "warmup" / file, {tensor.bytes()});
    one.inputs[name] = {tensor.shape(), file};
  }
  described.warmup = {one};
  if (described.serving.max_batch_size > 1)
    described.warmup.emplace_back(one).batch = described.serving.max_batch_size;
}

}  // namespace

void check_repository(const fs::path& repository, const std::string& name) {
  // Triton's HTTP endpoint does not decode a name that a URL has to escape.
  if (!std::regex_match(name, std::regex("[A-Za-z0-9_][A-Za-z0-9_.-]{0,254}")))
    reject(
        "Triton cannot be asked for a model named {}; give --name, in ASCII letters, digits, "
        "\"_\", \"-\" and \".\"",
        quote(name));
  fs::path nearest = fs::absolute(repository / name);
  while (!path_exists(nearest)) nearest = nearest.parent_path();
  if (!is_folder(nearest))
    reject("{} is a file, so it cannot hold a model repository; give -o a folder",
           quote(nearest.string()));
  require_writable(nearest / "config.pbtxt");
}

void add_version(const fs::path& repository, TritonModel& described, const Model& model,
                 const TensorMap& sample, const Names& classes) {
  const fs::path folder = repository / described.name;
  fs::create_directories(folder);
  const ScratchFolder unfinished(folder);
  const fs::path contents = unfinished.path() / "version";
  fs::create_directory(contents);
  model.save(contents / (model.is_engine() ? "model.plan" : "model.onnx"));

  const FileLock lock(folder / ".lock", Reporter());
  Serving& serving = described.serving;
  serving.version = next_version(folder);
  serving.path = folder / std::to_string(serving.version);
  add_labels(folder, described, classes);
  add_warmup(folder, described, sample);
  const fs::path file = folder / "config.pbtxt";
  const std::string config = triton_config(described);
  if (path_exists(file) && read_file(file).text() != config)
    write_atomically(fmt::format("{}.before-{}", file.string(), serving.version),
                     {read_file(file).view()});
  fs::rename(contents, serving.path);
  write_atomically(file, config);
}

}  // namespace trtdyno::serve
