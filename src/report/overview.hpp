#pragma once

#include <string>
#include <vector>

#include "report/table.hpp"
#include "result/gate.hpp"

// Several results side by side. The plain text is trtdyno::to_text(const Report&).
namespace trtdyno::report {

/// The backend and the mode, where all results share them.
std::string heading(const Report& report);
Table results_table(const Report& report);
Table gate_table(const std::vector<result::GateCheck>& gate);

/// A row for each result, with the same columns whatever was measured.
std::string to_csv(const Report& report, const std::vector<result::GateCheck>& gate);

std::string to_markdown(const Report& report, const std::vector<result::GateCheck>& gate,
                        const Names& warnings);

std::string gate_text(const std::vector<result::GateCheck>& gate);

}  // namespace trtdyno::report
