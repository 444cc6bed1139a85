#include "worker/pool.hpp"

#include "backends/cuda/device.hpp"
#include "core/own_command.hpp"
#include "core/units.hpp"

namespace trtdyno::worker {
namespace {

using namespace std::chrono_literals;

/// "t.cache" becomes "t.cache.nvidia-h100".
void suit_timing_cache(Executor& worker, Options& options) {
  const Reply found =
      worker.execute({{Operation::describe, {options.backend}}});
  std::string gpu = lowercase(found.report.results.at(0).backend.device);
  std::ranges::replace_if(gpu, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  options.cache.timing_cache += "." + gpu;
}

}  // namespace

Pool::Pool(const std::vector<WorkerOptions>& workers, const Names& variables) {
  for (const WorkerOptions& options : workers)
    slots_.push_back({std::make_unique<Client>(options, variables)});
}

Pool::Slot& Pool::acquire() {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [&] { return std::ranges::count(slots_, State::free, &Slot::state) > 0; });
  // In turn, so that as many calls in a row reach every worker.
  while (slots_[next_ % size()].state != State::free) ++next_;
  Slot& slot = slots_[next_++ % size()];
  slot.state = State::busy;
  return slot;
}

bool Pool::release(Slot& slot, bool lost) {
  const std::scoped_lock lock(mutex_);
  const bool last = std::ranges::count(slots_, State::lost, &Slot::state) + 1 == std::ssize(slots_);
  slot.state = lost && !last ? State::lost : State::free;
  freed_.notify_all();
  return slot.state == State::lost;
}

void Pool::with_worker(const Reporter& reporter,
                       const std::function<void(Executor&)>& work) {
  for (bool retried = false;;) {
    Slot& slot = acquire();
    try {
      reporter.throw_if_cancelled();
      work(*slot.client);
      release(slot, false);
      return;
    } catch (const Lost& error) {
      if (release(slot, true)) {
        reporter.warn(fmt::format("going on with one worker fewer: {}", error.what()));
      } else if (std::exchange(retried, true)) {
        throw;
      }
    } catch (...) {
      release(slot, false);
      throw;
    }
  }
}

Reply Pool::execute(const Request& request) {
  Reply reply;
  with_worker(Reporter(request.parameters.options.observer), [&](Executor& worker) {
    Request own = request;
    Options& options = own.parameters.options;
    if (size() > 1 && !options.cache.timing_cache.empty()) suit_timing_cache(worker, options);
    reply = worker.execute(std::move(own));
  });
  return reply;
}

std::vector<WorkerOptions> one_for_each_gpu() {
  std::vector<WorkerOptions> workers;
  for (const cuda::Device& gpu : cuda::devices()) workers.push_back({.device = gpu.index});
  return workers;
}

std::vector<WorkerOptions> on_ray(const std::string& address) {
  Names command = python_command("trtdyno._ray");
  command.push_back(address);
  Names counting = command;
  counting.emplace_back("--count");
  std::string complaint;
  ChildProcess counter(counting,
                       {.on_error_line = [&](std::string_view line) { complaint = line; }});
  const std::int64_t count = to_integer(counter.read_line(2min).value_or("")).value_or(0);
  counter.stop(2s);
  if (count < 1)
    fail(
        "--ray: cannot use the cluster at {}: {}. It needs pip install 'trtdyno[ray]', here and on "
        "every node",
        quote(address), printable(complaint));
  return std::vector(static_cast<std::size_t>(count), WorkerOptions{command});
}

}  // namespace trtdyno::worker
