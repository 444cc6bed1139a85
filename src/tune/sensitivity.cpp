#include "tune/sensitivity.hpp"

#include "core/clock.hpp"
#include "prepare/runners.hpp"
#include "tasks/output_error.hpp"

namespace trtdyno::tuning {
namespace {

constexpr std::size_t kSamples = 4;

}  // namespace

std::optional<Seconds> measure_each_region(Space& space, const std::string& narrow,
                                           const std::function<tasks::Runner(const Variant&)>& open,
                                           const data::BatchSource& samples, Seconds most,
                                           const Reporter& reporter) {
  const std::vector<data::Batch> batches = data::first_batches(samples, kSamples);
  const Variant exact = space.plain("fp32");
  const Nanos start = now();
  try {
    tasks::Recorder expected;
    const tasks::Runner runner = open(exact);
    const Nanos opened = now();
    runner(batches, expected);
    const Seconds each = Seconds(now() - opened) / expected.samples.size();
    std::vector<RegionTraits> measured = space.regions;
    if (Seconds(now() - start) * measured.size() > most) return each;
    for (std::size_t at = 0; at < measured.size(); ++at) {
      reporter.throw_if_cancelled();
      reporter.progress({"measuring each region's error", "",
                         static_cast<double>(at) / static_cast<double>(measured.size())});
      measured[at].sensitivity = 1e-12;
      if (!measured[at].narrow_styles.contains(narrow)) continue;
      Variant alone{narrow, exact.styles};
      alone.styles[at] = Style::narrow;
      tasks::OutputError error(tasks::expected_in(expected.outputs));
      open(alone)(batches, error);
      const std::optional<double> found = error.rms_error();
      if (!found) return each;
      measured[at].sensitivity += std::pow(std::min(*found, 1.0), 2);
    }
    space.regions = std::move(measured);
    return each;
  } catch (const prepare::CannotLoad&) {
    return std::nullopt;
  }
}

}  // namespace trtdyno::tuning
