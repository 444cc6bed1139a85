#include "trtdyno/benchmarker.hpp"

#include "worker/client.hpp"
#include "core/atomic_file.hpp"
#include "prepare/prepare.hpp"

namespace trtdyno {

struct detail::BenchmarkerData {
  std::unique_ptr<worker::Executor> executor;
};

namespace {

Observer keeping_in(std::string& log, Observer observer) {
  observer.on_message = [&log, next = observer.on_message](Severity severity,
                                                           std::string_view text) {
    log += std::string(text) + "\n";
    if (next) next(severity, text);
  };
  return observer;
}

Result failure_of(const Model& model, Status status, const std::string& cause) {
  const fs::path& path = runtime::data_of(model).path;
  const std::string name = prepare::name_for(path);
  return {.id = name, .name = name, .status = status, .error = cause, .model = {path}};
}

Result attempt(worker::Executor& executor, worker::Request request) {
  const Model model = request.models.front();
  try {
    return executor.execute(std::move(request)).report.results.at(0);
  } catch (const Cancelled& error) {
    return failure_of(model, Status::interrupted, error.what());
  } catch (const Error& error) {
    return failure_of(model, Status::failed, error.what());
  } catch (const std::bad_alloc&) {
    return failure_of(model, Status::failed, "out of memory");
  }
}

}  // namespace

Benchmarker::Benchmarker()
    : data_(std::make_unique<detail::BenchmarkerData>(std::make_unique<worker::InProcess>())) {}

Benchmarker::Benchmarker(const WorkerOptions& worker)
    : data_(std::make_unique<detail::BenchmarkerData>(std::make_unique<worker::Client>(worker))) {}

Benchmarker::Benchmarker(Benchmarker&&) noexcept = default;
Benchmarker& Benchmarker::operator=(Benchmarker&&) noexcept = default;
Benchmarker::~Benchmarker() = default;

Result Benchmarker::bench(const Model& model, const Options& options, const MeasureOptions& measure,
                          const fs::path& log) {
  worker::Request request{{.options = options, .measure = measure, .keeps_caches = true},
                            {model}};
  if (log.empty()) return attempt(*data_->executor, std::move(request));
  require_writable(log);
  std::string lines;
  request.parameters.options.observer = keeping_in(lines, options.observer);
  Result result = attempt(*data_->executor, std::move(request));
  write_atomically(log, lines + to_json(result));
  return result;
}

}  // namespace trtdyno
