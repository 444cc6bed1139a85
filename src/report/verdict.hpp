#pragma once

#include "report/collection.hpp"

namespace trtdyno::report {

/// What the results come to, in a few sentences. The first matters most.
Names verdict_of(const Collection& all);

}  // namespace trtdyno::report
