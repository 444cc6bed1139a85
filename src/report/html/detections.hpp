// Each gives HTML, which is empty where there is nothing to show.
#pragma once

#include <string>

#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// Precision against recall, and each class's figure.
std::string task_charts(const Result& result);

/// The images on which two detectors differ most, with the boxes of both.
std::string differing_images(const TaskComparison& comparison);

}  // namespace trtdyno::report
