#include "tune/journal.hpp"

#include "core/json_reading.hpp"
#include "core/redact.hpp"
#include "core/stored_format.hpp"
#include "core/text_file.hpp"
#include "result/fields.hpp"

namespace trtdyno::tuning {

// NOLINTNEXTLINE(misc-use-anonymous-namespace): it is found by its argument
static Names names_in(Style /*type*/) {
  return {"fp32", "fp16", "narrow", "layers_only", "all_but_last"};
}

namespace {

constexpr int kFormat = 1;
constexpr const char* kKind = "trtdyno-journal";
constexpr const char* kRemedy = "To start again, name another folder with -o, or remove this one";

void check_trials(const std::vector<Attempt>& attempts) {
  Names timed;
  for (const auto& [variant, trial, shares, retried] : attempts) {
    const Interval ends = trial.speedup_interval.value_or(Interval{1, 1});
    const bool sound = timed.empty()
                           ? trial.name == "fp32" && trial.error.empty()
                           : !trial.error.empty() ||
                                 (trial.speedup ? holds(timed, trial.baseline) && trial.speedup > 0
                                                : trial.loss && !trial.loss->within_budget);
    if (!sound || !(ends.lo > 0 && ends.hi >= ends.lo) || holds(timed, trial.name))
      reject("the trial {} is damaged", quote(trial.name));
    if (trial.error.empty() && (timed.empty() || trial.speedup)) timed.push_back(trial.name);
  }
}

}  // namespace

std::string encode(const Journal& journal) {
  Json json{{"format", kFormat}, {"kind", kKind}};
  json.update(FieldWriter().write(journal));
  return dump(redacted(json));
}

Journal decode_journal(std::string_view text, const std::string& label) {
  return read_or_reject("cannot resume from " + label, kRemedy, [&] {
    const Json json = parse_json(text);
    if (json.at("kind") != kKind) reject("it is not a journal");
    require_known_format(json, kFormat);
    auto journal = FieldReader().read<Journal>(json);
    check_trials(journal.attempts);
    return journal;
  });
}

Journal open_journal(const fs::path& path, const std::map<std::string, std::string>& conditions) {
  if (!path_exists(path)) return {conditions};
  Journal journal = decode_journal(read_text_bytes(path).text(), quote(path.string()));
  if (journal.attempts.empty()) return {conditions};
  for (const auto& [what, value] : journal.conditions) {
    if (!conditions.contains(what) || conditions.at(what) != value)
      reject("cannot resume from {}: the {} changed. {}", quote(path.string()), printable(what),
             kRemedy);
  }
  return journal;
}

void check_fits(const Journal& journal, const Space& space) {
  const std::size_t count = space.regions.size();
  for (const auto& [variant, trial, shares, retried] : journal.attempts) {
    if (variant.styles.size() != count || (!shares.empty() && shares.size() != count))
      reject("the journal's trial {} is of another model. {}", quote(trial.name), kRemedy);
  }
}

}  // namespace trtdyno::tuning
