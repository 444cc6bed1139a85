#include "prepare/engine_cache.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/json.hpp"
#include "core/units.hpp"

namespace trtdyno::prepare {
namespace {

constexpr std::uint64_t kDefaultLimit = std::uint64_t{10} << 30U;
constexpr std::size_t kKeyLength = 32;
constexpr std::size_t kLengthSize = sizeof(std::uint32_t);
constexpr std::size_t kPlanAlignment = 256;
constexpr const char* kKeyMember = "cache_key";

struct Stored {
  runtime::Manifest manifest;
  Bytes plan;
  /// Null in the entries of the first release.
  Json key;
};

std::optional<Stored> read_entry(const fs::path& path) {
  try {
    const Bytes file = map_file(path);
    if (file.size() < kLengthSize) return std::nullopt;
    const std::size_t length = read_integer<std::uint32_t>(file.view(), 0);
    if (length > file.size() - kLengthSize) return std::nullopt;
    const std::string_view head = file.text().substr(kLengthSize, length);
    runtime::Manifest manifest = runtime::decode_manifest(head);
    return Stored{std::move(manifest), file.from(kLengthSize + length),
                  parse_json(head).value(kKeyMember, Json())};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<fs::path> unfinished_in(const fs::path& folder) {
  std::vector<fs::path> files = list_folder(folder);
  std::erase_if(files,
                [](const fs::path& file) { return !file.string().ends_with(kUnfinishedSuffix); });
  return files;
}

/// By this machine's clock, which a file server's may differ from.
void mark_as_used(const fs::path& entry) {
  std::error_code ignored;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
}

}  // namespace

EngineCache EngineCache::standard() {
  const fs::path home = cache_folder();
  const std::string limit = environment("TRTDYNO_CACHE_LIMIT");
  return {home.empty() ? home : home / "engines",
          limit.empty() ? kDefaultLimit : parse_bytes("TRTDYNO_CACHE_LIMIT", limit)};
}

std::optional<Model> EngineCache::find(const std::string& key,
                                       const std::string& source_hash) const {
  if (folder_.empty()) return std::nullopt;
  std::optional<Stored> stored = read_entry(path_of(key));
  if (!stored || (!stored->key.is_null() && stored->key != key) ||
      stored->manifest.source.hash != source_hash ||
      stored->manifest.plan_hash != content_hash({stored->plan.view()}))
    return std::nullopt;
  mark_as_used(path_of(key));
  return runtime::model_of_plan(stored->plan, std::move(stored->manifest));
}

void EngineCache::store(const std::string& key, const Model& plan, const Reporter& reporter) const {
  const runtime::ModelData& data = runtime::data_of(plan);
  Json head = parse_json(runtime::encode_manifest(data.manifest.value_or(runtime::Manifest{})));
  head[kKeyMember] = key;
  std::string manifest = dump(head);
  manifest.append(kPlanAlignment - (kLengthSize + manifest.size()) % kPlanAlignment, ' ');
  const std::string prefix = runtime::make_ultralytics_prefix(manifest);
  try {
    if (folder_.empty()) reject("neither XDG_CACHE_HOME nor HOME is set");
    if (prefix.size() + data.bytes.size() > limit_) {
      reject("it is larger than the cache's limit of {}; raise TRTDYNO_CACHE_LIMIT",
             format_bytes(limit_));
    }
    make_cache_folder(folder_);
    write_atomically(path_of(key), {as_bytes(prefix), data.bytes.view()});
    mark_as_used(path_of(key));
    prune(limit_);
  } catch (const InputError& error) {
    reporter.warn("engine-not-cached", "the engine was not cached: {cause}",
                  fmt::arg("cause", error.what()));
  }
}

std::vector<EngineCache::Entry> EngineCache::scan() const {
  std::vector<Entry> entries;
  for (const fs::path& file : list_folder(folder_)) {
    if (file.extension() != ".engine" || file.stem().string().size() != kKeyLength) continue;
    std::error_code size_error;
    std::error_code time_error;
    Entry entry{file.stem(), fs::file_size(file, size_error),
                fs::last_write_time(file, time_error)};
    // Another process may have removed it meanwhile.
    if (!size_error && !time_error) entries.push_back(std::move(entry));
  }
  // A date in the future comes from a clock that has since been set back, or from another machine.
  std::ranges::sort(entries, std::greater(),
                    [present = fs::file_time_type::clock::now()](const Entry& entry) {
                      return std::pair(entry.last_used <= present, entry.last_used);
                    });
  return entries;
}

std::vector<EngineCache::Entry> EngineCache::list() const {
  std::vector<Entry> entries = scan();
  for (Entry& entry : entries) {
    if (auto stored = read_entry(path_of(entry.key))) entry.manifest = std::move(stored->manifest);
  }
  return entries;
}

std::uint64_t EngineCache::unfinished_bytes() const {
  std::uint64_t total = 0;
  for (const fs::path& file : unfinished_in(folder_)) {
    std::error_code gone;
    if (const std::uintmax_t size = fs::file_size(file, gone); !gone) total += size;
  }
  return total;
}

std::vector<EngineCache::Entry> EngineCache::prune(std::uint64_t limit) const {
  for (const fs::path& file : unfinished_in(folder_)) {
    if (std::error_code ignored; is_abandoned(file)) fs::remove(file, ignored);
  }
  std::vector<Entry> removed;
  std::uint64_t total = 0;
  for (Entry& entry : scan()) {
    total += entry.bytes;
    if (total <= limit && limit > 0) continue;
    std::error_code error;
    if (fs::remove(path_of(entry.key), error))
      removed.push_back(std::move(entry));
    else if (error)
      reject("cannot remove {}: {}", quote(path_of(entry.key).string()), error.message());
  }
  return removed;
}

}  // namespace trtdyno::prepare
