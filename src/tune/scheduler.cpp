#include "tune/scheduler.hpp"

#include <fmt/format.h>

#include "core/parallel.hpp"
#include "stats/quantile.hpp"

namespace trtdyno::tuning {
namespace {

/// Of a plain trial's time, until a mixed one has shown it.
constexpr double kShareWithCache = 0.25;

class Scheduler {
 public:
  Scheduler(const Space& space, Search& search, const TrialRunner& run, const SearchLimits& limits,
            const Reporter& reporter, const std::function<void()>& on_record)
      : space_(space),
        search_(search),
        run_(run),
        limits_(limits),
        reporter_(reporter),
        on_record_(on_record) {}

  void run(const std::vector<Attempt>& failed) {
    if (search_.attempts().empty()) record(run_(space_.plain("fp32"), "fp32", nullptr));
    on_lanes(failed.size(),
             [&](std::size_t at) { attempt(failed[at].variant, failed[at].trial.name, true); });
    Names plains = space_.plain_names();
    std::erase_if(plains, [&](const std::string& name) { return has_tried(name); });
    on_lanes(plains.size(), [&](std::size_t at) { attempt(space_.plain(plains[at]), plains[at]); });
    for (const std::string& type : search_.slow_types())
      reporter_.note("type-does-not-pay",
                     "plain {precision} is no faster than {usual}, so no variant of it is tried",
                     fmt::arg("precision", type), fmt::arg("usual", describe(space_.usual(), "")));
    if (limits_.deadline != Nanos::max()) {
      reporter_.note(
          "trials-in-budget",
          "a trial takes {trial_s:.0f} s, so at least {trials:.0f} more fit in the time budget",
          fmt::arg("trial_s", trial_s()), fmt::arg("trials", std::max(0.0, spare_s() / trial_s())));
    }
    on_lanes(limits_.lanes, [&](std::size_t /*lane*/) {
      while (const auto next = take_next()) attempt(next->first, next->second);
    });
  }

 private:
  bool has_tried(const std::string& name) const {
    return std::ranges::any_of(search_.attempts(),
                               [&](const Attempt& done) { return done.trial.name == name; });
  }

  double trial_s() const {
    std::vector<double> cold;
    std::vector<double> warm;
    for (const Attempt& done : search_.attempts()) {
      const bool is_cold = holds(space_.plain_names(), done.trial.name) && limits_.caches_timings;
      (is_cold ? cold : warm).push_back(done.trial.wall_s);
    }
    return warm.empty() ? kShareWithCache * stats::mean(cold) : stats::mean(warm);
  }

  double spare_s() const {
    return to_ms(limits_.deadline - limits_.confirmation_extra - now()) / 1000 -
           limits_.confirmation_trials * trial_s();
  }

  void on_lanes(std::size_t count, const std::function<void(std::size_t)>& work) {
    in_parallel(count, limits_.lanes, [&](std::size_t index) {
      try {
        work(index);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
        changed_.notify_all();
      }
    });
    if (failure_) std::rethrow_exception(failure_);
  }

  /// What is under way may yet give the search something new to propose.
  std::optional<std::pair<Variant, std::string>> take_next() {
    std::unique_lock lock(mutex_);
    while (!failure_ && spare_s() > trial_s() &&
           search_.attempts().size() + under_way_.size() < limits_.max_trials) {
      reporter_.throw_if_cancelled();
      if (const std::optional<Variant> variant = search_.propose(under_way_)) {
        under_way_.push_back(*variant);
        while (has_tried(fmt::format("mix-{}", ++number_))) {
        }
        return std::pair(*variant, fmt::format("mix-{}", number_));
      }
      if (under_way_.empty()) break;
      changed_.wait(lock);
    }
    return std::nullopt;
  }

  void attempt(const Variant& variant, const std::string& name, bool retried = false) {
    Attempt done = run_(variant, name, [&] {
      const std::scoped_lock lock(mutex_);
      return search_.champion();
    });
    done.retried = retried;
    record(std::move(done));
  }

  void record(Attempt done) {
    const std::scoped_lock lock(mutex_);
    std::erase(under_way_, done.variant);
    if (!done.trial.error.empty())
      reporter_.warn("trial-failed", "the trial {trial} failed: {cause}",
                     fmt::arg("trial", done.trial.name), fmt::arg("cause", done.trial.error));
    search_.record(std::move(done));
    on_record_();
    reporter_.progress(
        {"searching", fmt::format("{}; the best is {}, a gain of {:.3f}x on FP32",
                                  plural(search_.attempts().size(), "trial"),
                                  search_.champion().trial.name, search_.speedup())});
    changed_.notify_all();
  }

  const Space& space_;
  Search& search_;
  const TrialRunner& run_;
  const SearchLimits& limits_;
  const Reporter& reporter_;
  const std::function<void()>& on_record_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Variant> under_way_;
  std::size_t number_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void run_trials(const Space& space, Search& search, const TrialRunner& run,
                const SearchLimits& limits, const Reporter& reporter,
                const std::function<void()>& on_record, const std::vector<Attempt>& failed) {
  Scheduler(space, search, run, limits, reporter, on_record).run(failed);
}

}  // namespace trtdyno::tuning
