#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/reporter.hpp"
#include "power/sensor.hpp"

namespace trtdyno::power {

/// Which rails add up to a board's power. Rails overlap, so their plain sum is wrong on most
/// boards.
struct Rule {
  /// "in", "xavier", "orin", "thor" or "named"; empty for a board that is not known.
  std::string name;
  Names rails;

  /// Nothing unless every rail of the rule is there.
  std::optional<double> total_mw(const std::vector<Rail>& read) const;
  /// "VDD_GPU_SOC + VDD_CPU_CV + VIN_SYS_5V0".
  std::string formula() const { return join(rails, " + "); }
};

/// The rule for a board with these rails, or the sum of those that the user `named`.
/// Rejects a name that is no rail, or that comes twice.
Rule choose_rule(const Names& present, const Names& named);

/// Says why there is no total, and how to get one.
void warn_of_unknown_board(const Names& present, const Reporter& reporter);

}  // namespace trtdyno::power
