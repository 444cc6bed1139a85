#include "operations/trtexec/exports.hpp"

#include "core/fail.hpp"
#include "core/json.hpp"

namespace trtdyno::trtexec {
namespace {

template <class Read>
auto read_export(const fs::path& file, const Read& read) {
  const Json rows = path_exists(file) ? try_parse_json(read_file(file).text()) : Json();
  if (!rows.is_array() || rows.empty())
    fail("trtexec exported no {}; --log FILE keeps what it printed", file.stem().string());
  try {
    return read(rows);
  } catch (const Json::exception& error) {
    fail("trtexec's {} have a form that is not known here: {}", file.stem().string(),
         describe(error));
  }
}

}  // namespace

measure::Samples read_times(const fs::path& file) {
  return read_export(file, [](const Json& queries) {
    measure::Samples samples;
    double first = queries.front().at("startH2dMs");
    double last = first;
    for (const Json& query : queries) {
      samples.latency.push_back(query.at("latencyMs"));
      samples.enqueue.push_back(query.at("endEnqMs").get<double>() -
                                query.at("startEnqMs").get<double>());
      samples.copy_in.push_back(query.at("h2dMs"));
      samples.compute.push_back(query.at("computeMs"));
      samples.copy_out.push_back(query.at("d2hMs"));
      first = std::min<double>(first, query.at("startH2dMs"));
      last = std::max<double>(last, query.at("endD2hMs"));
    }
    // Its moments have six digits, which may not tell the ends of a short run apart.
    const double ms = std::max(last - first, samples.latency.front());
    samples.span = to_nanos(std::chrono::duration<double, std::milli>(ms));
    return samples;
  });
}

std::vector<LayerTime> read_profile(const fs::path& file) {
  return read_export(file, [](const Json& rows) {
    std::vector<LayerTime> layers;
    for (const Json& row : rows) {
      if (row.contains("count")) continue;
      layers.push_back({.name = row.at("name"),
                        .mean_ms = row.at("averageMs"),
                        .median_ms = row.at("medianMs"),
                        .share = row.at("percentage").get<double>() / 100});
    }
    return layers;
  });
}

}  // namespace trtdyno::trtexec
