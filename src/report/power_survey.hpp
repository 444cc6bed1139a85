#pragma once

#include <string>

#include "core/json.hpp"
#include "power/survey.hpp"

namespace trtdyno::report {

/// The mean, least and most of the total and of every rail.
std::string survey_text(const power::Survey& survey);

/// The document's "power".
Json survey_json(const power::Survey& survey);

}  // namespace trtdyno::report
