#include "worker/pool.hpp"

#include "backends/cuda/device.hpp"
#include "core/own_command.hpp"
#include "core/units.hpp"

namespace trtdyno::worker {
namespace {

using namespace std::chrono_literals;

constexpr int kFaultsToRetire = 2;

/// "t.cache" becomes "t.cache.nvidia-h100".
void suit_timing_cache(Executor& worker, Options& options) {
  const Reply found = worker.execute({{Operation::describe, {options.backend}}});
  std::string gpu = lowercase(found.report.results.at(0).backend.device);
  std::ranges::replace_if(gpu, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  options.cache.timing_cache += "." + gpu;
}

}  // namespace

Pool::Pool(const std::vector<WorkerOptions>& workers, const Names& variables) {
  for (const WorkerOptions& options : workers)
    slots_.push_back({std::make_unique<Client>(options, variables)});
}

Pool::Slot* Pool::acquire(const std::vector<Failure>& failed) {
  const auto eligible = [&](const Slot& slot) {
    return !slot.retired && std::ranges::count(failed, &slot, &Failure::slot) == 0;
  };
  std::unique_lock lock(mutex_);
  for (; std::ranges::any_of(slots_, eligible); freed_.wait(lock)) {
    // In turn, so that as many calls in a row reach every worker.
    for (std::size_t looked = 0; looked < size(); ++looked) {
      Slot& slot = slots_[next_++ % size()];
      if (eligible(slot) && !std::exchange(slot.busy, true)) return &slot;
    }
  }
  return nullptr;
}

bool Pool::release(Slot& slot, bool succeeded) {
  const std::scoped_lock lock(mutex_);
  slot.busy = false;
  if (succeeded) slot.faults = 0;
  freed_.notify_all();
  return std::exchange(slot.last_succeeded, succeeded);
}

bool Pool::retire(Slot& slot, const std::string& cause, const Reporter& reporter) {
  {
    const std::scoped_lock lock(mutex_);
    if (slot.retired) return true;
    if (std::ranges::count(slots_, false, &Slot::retired) == 1) return false;
    slot.retired = true;
    freed_.notify_all();
  }
  reporter.warn("worker-retired", "going on with one worker fewer, without {worker}: {cause}",
                fmt::arg("worker", slot.client->label()), fmt::arg("cause", cause));
  return true;
}

void Pool::blame(const Failure& failure, const Reporter& reporter) {
  std::unique_lock lock(mutex_);
  const int faults = ++failure.slot->faults;
  lock.unlock();
  if (faults >= kFaultsToRetire && retire(*failure.slot, failure.cause, reporter)) return;
  reporter.warn("worker-replaced", "another worker took over from {worker}: {cause}",
                fmt::arg("worker", failure.slot->client->label()),
                fmt::arg("cause", failure.cause));
}

void Pool::with_worker(const Reporter& reporter, const std::function<void(Executor&)>& work) {
  std::vector<Failure> failed;
  std::exception_ptr last_failure;
  bool reconnected = false;
  while (Slot* const slot = acquire(failed)) {
    try {
      reporter.throw_if_cancelled();
      work(*slot->client);
    } catch (const Lost& error) {
      const bool retired = retire(*slot, error.what(), reporter);
      release(*slot, false);
      if (!retired && (error.timed_out() || std::exchange(reconnected, true))) throw;
      continue;
    } catch (const Cancelled&) {
      release(*slot, false);
      throw;
    } catch (const Error& error) {
      last_failure = std::current_exception();
      failed.push_back({slot, error.what()});
      if (release(*slot, false) && failed.size() > 1) throw;
      continue;
    } catch (...) {
      release(*slot, false);
      throw;
    }
    release(*slot, true);
    for (const Failure& failure : failed) blame(failure, reporter);
    return;
  }
  std::rethrow_exception(last_failure);
}

Reply Pool::execute(const Request& request) {
  Reply reply;
  const Reporter reporter(request.parameters.options.observer);
  with_worker(reporter, [&](Executor& worker) {
    Request own = request;
    Options& options = own.parameters.options;
    if (size() > 1 && !options.cache.timing_cache.empty()) suit_timing_cache(worker, options);
    reply = worker.execute(std::move(own));
  });
  for (Result& result : reply.report.results) reporter.add_to(result);
  return reply;
}

std::vector<WorkerOptions> one_for_each_gpu() {
  std::vector<WorkerOptions> workers;
  for (const cuda::Device& gpu : cuda::devices()) workers.push_back({.device = gpu.index});
  return workers;
}

std::vector<WorkerOptions> on_ray(const std::string& address, std::optional<Seconds> timeout) {
  // A cloud takes minutes to start a node.
  constexpr Seconds kTimeToScale = 15min;
  Names command = python_command("trtdyno._ray");
  command.push_back(address);
  Names counting = command;
  counting.emplace_back("--count");
  std::string complaint;
  ChildProcess counter(counting,
                       {.on_error_line = [&](std::string_view line) { complaint = line; }});
  const std::int64_t count =
      to_integer(counter.read_line(to_nanos(timeout.value_or(kTimeToScale))).value_or(""))
          .value_or(0);
  counter.stop(2s);
  if (count < 1)
    fail(
        "--ray: cannot use the cluster at {}: {}. It needs pip install 'trtdyno[ray]', here and on "
        "every node",
        quote(address), printable(complaint));
  return std::vector(static_cast<std::size_t>(count), WorkerOptions{command});
}

}  // namespace trtdyno::worker
