#include "worker_options.hpp"

#include "core/units.hpp"
#include "worker/pool.hpp"

namespace trtdyno::cli {
namespace {

void add_worker(Settings& settings, const Argument& argument) {
  const Names command = shell_words(argument.value);
  if (command.empty()) reject("--worker: expected a command, such as 'ssh board trtdyno worker'");
  settings.workers.push_back({command});
}

}  // namespace

const OptionGroup& worker_options() {
  static const OptionGroup group{
      "Workers",
      {
          {"isolate", "", "Work in a second process, so that a crash costs one trial",
           [](Settings& s, const Argument&) { s.isolate = true; }},
          {"worker", "COMMAND...", "Work through a command, such as 'ssh board trtdyno worker'",
           add_worker},
          {"timeout", "TIME",
           "Stop a worker's start, build or measurement after this long (default: 1h)",
           [](Settings& s, const Argument& a) { s.timeout = parse_time(a.flag(), a.value); }},
      },
      false};
  return group;
}

const OptionGroup& cluster_options() {
  static const OptionGroup group{
      "Workers",
      {
          {"all-gpus", "", "Have a worker for each GPU of this machine",
           [](Settings& s, const Argument&) { s.all_gpus = true; }},
          {"ray", "ADDRESS", "Have a worker for each GPU of a Ray cluster",
           [](Settings& s, const Argument& a) { s.ray = a.value; }},
      },
      false};
  return group;
}

std::vector<WorkerOptions> workers_of(const Settings& settings) {
  std::vector<WorkerOptions> workers = settings.workers;
  if (settings.all_gpus) std::ranges::copy(worker::one_for_each_gpu(), std::back_inserter(workers));
  if (!settings.ray.empty())
    std::ranges::copy(worker::on_ray(settings.ray, settings.timeout), std::back_inserter(workers));
  if (workers.empty() && (settings.isolate || settings.timeout)) workers.emplace_back();
  for (WorkerOptions& worker : workers) worker.timeout = settings.timeout;
  return workers;
}

}  // namespace trtdyno::cli
