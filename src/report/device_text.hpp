#pragma once

#include <string>

#include "report/table.hpp"
#include "trtdyno/result/conditions.hpp"
#include "trtdyno/result/energy.hpp"

// What the sensors said, as text.
namespace trtdyno::report {

/// Rows of a label and a phrase.
void add_energy(Table& table, const Energy& energy, std::int64_t batch);

/// "1980 MHz, memory 2619 MHz, 41 to 43 °C, 1.2 GiB used".
std::string describe_conditions(const Conditions& conditions);

}  // namespace trtdyno::report
