#pragma once

#include "report/table.hpp"
#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// What won, by how much and at what loss, in a few sentences.
Names tuning_verdict(const Report& report, const Tuning& tuning);
/// "top-1 points lost".
std::string loss_label(const Tuning& tuning);
/// A loss in the units that loss_label() names.
double shown_loss(const Tuning& tuning, double loss);

Table losses_table(const Tuning& tuning);
/// Regions of one group with the same choice and reason share a row.
Table regions_table(const Tuning& tuning);
Table trials_table(const Tuning& tuning);

}  // namespace trtdyno::report
