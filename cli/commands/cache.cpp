#include "command.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/units.hpp"
#include "prepare/engine_cache.hpp"
#include "report/result_text.hpp"
#include "report/table.hpp"
#include "result/document.hpp"

namespace trtdyno::cli {
namespace {

using Entries = std::vector<prepare::EngineCache::Entry>;

std::uint64_t total_bytes(const Entries& entries) {
  std::uint64_t total = 0;
  for (const auto& entry : entries) total += entry.bytes;
  return total;
}

double idle_seconds(const prepare::EngineCache::Entry& entry) {
  return std::max(0.0, Seconds(fs::file_time_type::clock::now() - entry.last_used).count());
}

std::string format_age(double seconds) {
  if (seconds < 3600) return fmt::format("{:.0f} min ago", seconds / 60);
  return seconds < 48 * 3600 ? fmt::format("{:.0f} h ago", seconds / 3600)
                             : fmt::format("{:.0f} days ago", seconds / 86400);
}

std::string table_of(const Entries& entries) {
  if (entries.empty()) return "";
  report::Table table("rr");
  table.add({"size", "used", "model", "backend", "options"});
  for (const auto& entry : entries) {
    Names row{format_bytes(entry.bytes), format_age(idle_seconds(entry))};
    if (const auto& manifest = entry.manifest) {
      row.insert(row.end(), {manifest->source.path, report::describe_backend(manifest->backend),
                             runtime::spell_options(manifest->options)});
    } else {
      row.emplace_back("(damaged)");
    }
    table.add(std::move(row));
  }
  return table.to_text();
}

Json encode(const Entries& entries) {
  Json list = Json::array();
  for (const auto& entry : entries) {
    list.push_back(
        {{"key", entry.key},
         {"bytes", entry.bytes},
         {"idle_s", idle_seconds(entry)},
         {"manifest",
          entry.manifest ? Json::parse(runtime::encode_manifest(*entry.manifest)) : Json()}});
  }
  return list;
}

ExitStatus run_cache(const Call& call) {
  require_choice("cache", call.operand(), {"list", "prune"});
  const bool pruning = call.operand() == "prune";
  const auto& limit = call.settings.cache_limit;
  if (limit && !pruning)
    reject("--limit applies to `cache prune`; TRTDYNO_CACHE_LIMIT sets the cache's own limit");

  const prepare::EngineCache cache = prepare::EngineCache::standard();
  const std::uint64_t unfinished_before = cache.unfinished_bytes();
  const Entries removed = pruning ? cache.prune(limit.value_or(cache.limit())) : Entries{};
  const Entries entries = cache.list();
  const std::uint64_t unfinished = cache.unfinished_bytes();
  const std::string state = fmt::format(
      "{}: {}, {} of {}{}\n", printable(cache.folder().string()), plural(entries.size(), "engine"),
      format_bytes(total_bytes(entries) + unfinished), format_bytes(cache.limit()),
      unfinished > 0 ? fmt::format(", with {} in unfinished files", format_bytes(unfinished)) : "");
  const std::uint64_t freed =
      total_bytes(removed) + unfinished_before - std::min(unfinished_before, unfinished);
  Json document = result::make_document("cache", {});
  document["cache"] = {{"folder", cache.folder().string()},
                       {"limit_bytes", cache.limit()},
                       {"unfinished_bytes", unfinished},
                       {"entries", encode(entries)}};
  if (pruning) document["cache"]["removed"] = removed.size();
  call.publish(pruning ? fmt::format("removed {}, {}\n{}", plural(removed.size(), "engine"),
                                     format_bytes(freed), state)
                       : state + table_of(entries),
               std::move(document));
  return kDone;
}

}  // namespace

Command cache_command() {
  static const OptionGroup own{
      "Pruning",
      {
          {"limit", "SIZE",
           "Keep the most recently used engines that fit, such as 2GiB; 0 empties the cache",
           [](Settings& s, const Argument& a) { s.cache_limit = parse_bytes(a.flag(), a.value); }},
      }};
  return {.name = "cache",
          .summary = "List or prune the engine cache",
          .examples = "Examples:\n  trtdyno cache list\n  trtdyno cache prune --limit 2GiB",
          .operand = "ACTION",
          .operand_help = "list or prune",
          .groups = {&own, &output_options()},
          .run = run_cache};
}

}  // namespace trtdyno::cli
