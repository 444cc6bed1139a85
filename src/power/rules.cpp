#include "power/rules.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/signature.hpp"

namespace trtdyno::power {
namespace {

/// The first that fits is taken: an input rail already holds every other.
const std::vector<Rule>& known_rules() {
  static const std::vector<Rule> rules{
      {"in", {"POM_5V_IN"}},
      {"in", {"VDD_IN"}},
      {"in", {"VIN"}},
      {"xavier", {"GPU", "CPU", "SOC", "CV", "VDDRQ", "SYS5V"}},
      // VIN_SYS_5V0 is only the 5 V supply, and already holds VDDQ_VDD2_1V8AO.
      {"orin", {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"}},
      {"thor", {"VDD_GPU", "VDD_CPU_SOC_MSS", "VIN_SYS_5V0"}},
  };
  return rules;
}

}  // namespace

std::optional<double> Rule::total_mw(const std::vector<Rail>& read) const {
  std::optional<double> total;
  for (const std::string& wanted : rails) {
    const Rail* const rail = find_named(read, wanted);
    if (rail == nullptr) return std::nullopt;
    total = total.value_or(0) + rail->mw;
  }
  return total;
}

Rule choose_rule(const Names& present, const Names& named) {
  for (const std::string& rail : named) {
    if (!holds(present, rail)) reject_unknown("--rails", "rail", rail, present);
    if (std::ranges::count(named, rail) > 1)
      reject("--rails: {} is given twice; keep one", quote(rail));
  }
  if (!named.empty()) return {"named", named};
  for (const Rule& rule : known_rules()) {
    if (std::ranges::all_of(rule.rails,
                            [&](const std::string& rail) { return holds(present, rail); }))
      return rule;
  }
  return {};
}

void warn_of_unknown_board(const Names& present, const Reporter& reporter) {
  if (present.empty()) {
    reporter.warn("no-rails",
                  "there are no power rails, so no total; some boards show them only to root");
  } else {
    reporter.warn("unknown-board",
                  "this board is not known, and rails may overlap, so there is no total; name "
                  "those that add up to it with --rails, from {rails}",
                  fmt::arg("rails", printable(join(present))));
  }
}

}  // namespace trtdyno::power
