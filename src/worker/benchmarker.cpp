#include "worker/benchmarker.hpp"

#include "backends/selection.hpp"
#include "core/atomic_file.hpp"
#include "core/redact.hpp"
#include "prepare/prepare.hpp"
#include "runtime/file_uses.hpp"
#include "runtime/recipe_options.hpp"
#include "worker/client.hpp"

namespace trtdyno {

namespace {

std::unique_ptr<worker::Executor> executor_for(const std::optional<WorkerOptions>& worker) {
  if (worker) return std::make_unique<worker::Client>(*worker);
  return std::make_unique<worker::InProcess>();
}

void check_log(const fs::path& log, const Model& model, const Options& options) {
  runtime::FileUses files;
  files.reads(model);
  files.uses(options);
  // With no line from the backend, it is just the result.
  files.writes(log, "the log", runtime::FileKind::result);
  files.check();
}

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

detail::BenchmarkerData::BenchmarkerData(std::optional<WorkerOptions> worker)
    : worker_(std::move(worker)), executor_(executor_for(worker_)) {}

worker::Executor& detail::BenchmarkerData::executor() {
  if (executor_.inherited()) executor_.reset(executor_for(worker_));
  return *executor_;
}

/// ONNX Runtime on a GPU, and TensorRT-RTX with a runtime cache, leave memory behind with each
/// model.
void detail::BenchmarkerData::isolate_if_it_grows(const Options& options) {
  const std::string name = backends::chosen_name(options.backend);
  if (worker_ || runtime::has_callbacks(options.recipe) || (name == "auto" && auto_is_known_))
    return;
  bool grows = name == "ort-cuda" || !options.cache.runtime_cache.empty();
  auto client = grows || name == "auto" ? executor_for(WorkerOptions{}) : nullptr;
  if (!grows && client) {
    auto_is_known_ = true;
    try {
      const worker::Reply reply =
          client->execute({{worker::Operation::describe, {.backend = options.backend}}});
      grows = reply.report.results.at(0).backend.name == "ort-cuda";
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the trial will say why
    }
  }
  if (!grows) return;
  worker_.emplace();
  executor_.reset(std::move(client));
}

runtime::Capabilities detail::BenchmarkerData::capabilities(const Options& options) {
  isolate_if_it_grows(options);
  const Options backend{.backend = options.backend, .observer = options.observer};
  return executor().execute({{worker::Operation::capabilities, backend}}).payload.capabilities;
}

Result detail::BenchmarkerData::bench(const Model& model, const Options& options,
                                      const MeasureOptions& measure, const fs::path& log) {
  isolate_if_it_grows(options);
  worker::Request request{{.options = options, .measure = measure, .keeps_caches = true}, {model}};
  if (log.empty()) return attempt(executor(), std::move(request));
  check_log(log, model, options);
  std::string lines;
  request.parameters.options.observer = keeping_in(lines, options.observer);
  Result result = attempt(executor(), std::move(request));
  write_atomically(log, redacted_text(lines) + to_json(result));
  return result;
}

Benchmarker::Benchmarker() : data_(std::make_unique<detail::BenchmarkerData>(std::nullopt)) {}

Benchmarker::Benchmarker(const WorkerOptions& worker)
    : data_(std::make_unique<detail::BenchmarkerData>(worker)) {}

Benchmarker::Benchmarker(Benchmarker&&) noexcept = default;
Benchmarker& Benchmarker::operator=(Benchmarker&&) noexcept = default;
Benchmarker::~Benchmarker() = default;

Result Benchmarker::bench(const Model& model, const Options& options, const MeasureOptions& measure,
                          const fs::path& log) {
  return data_->bench(model, options, measure, log);
}

}  // namespace trtdyno
