#pragma once

#include <string>
#include <vector>

#include "trtdyno/result.hpp"

namespace trtdyno::report {

/// One model's timings from several documents, the oldest first.
struct Trend {
  std::string name;
  std::vector<const Result*> runs;
};

/// Those of the same name, backend, device, mode, batch and threads belong together.
std::vector<Trend> trends_in(const Report& report);

/// Its tag, or else its time.
std::string label_of_run(const Result& result);

/// "a.onnx went from … to …".
std::string describe_trend(const Trend& trend);

/// A chart for each, as HTML.
std::string trend_charts(const std::vector<Trend>& trends);

}  // namespace trtdyno::report
