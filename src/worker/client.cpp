#include "worker/client.hpp"

#include <csignal>

#include "core/own_command.hpp"
#include "runtime/cache_file.hpp"

namespace trtdyno::worker {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kUsualTimeout = 1h;
constexpr Seconds kLongestStart = 2min;
constexpr Nanos kTimeToStop = 2s;
constexpr std::size_t kLinesKept = 8;
/// A start can take seconds, so it is spread over at least this many requests.
constexpr std::size_t kRepliesToSettle = 20;
constexpr std::size_t kMostGrowth = std::size_t{64} << 20U;
/// How ssh and the bridge to Ray say that the connection failed.
constexpr int kConnectionLost = 255;

[[noreturn]] void throw_error(const Json& error) {
  const std::string text = printable_lines(error.at("text").get<std::string>());
  if (error.at("type") == "cancelled") throw Cancelled();
  if (error.at("type") == "input") throw InputError(text);
  throw BackendError(text);
}

/// What a killed worker left. Its timing caches, which are files, serve the next one.
void remove_folders_in(const fs::path& folder) {
  for (const fs::path& entry : list_folder(folder)) {
    if (std::error_code ignored; is_folder(entry)) fs::remove_all(entry, ignored);
  }
}

}  // namespace

Seconds time_to_start(std::optional<Seconds> timeout) {
  return std::min(timeout.value_or(kLongestStart), kLongestStart);
}

Client::Client(WorkerOptions options, Names variables)
    : options_(std::move(options)), variables_(std::move(variables)) {
  if (const Seconds timeout = options_.timeout.value_or(kUsualTimeout);
      !(timeout > 0s && timeout < 8760h))
    reject("--timeout: expected a time above zero and under a year");
}

std::string Client::label() const {
  return options_.command.empty() ? "the worker"
                                  : "the worker " + quote(shell_line(options_.command));
}

std::string Client::recent_output() const {
  std::string text;
  for (const std::string& line : last_lines_) text += "\n  " + printable(line.substr(0, 400));
  return text;
}

void Client::log_line(std::string_view line) {
  if (trim(line).empty()) return;
  reporter_.log(line);
  last_lines_.emplace_back(line);
  if (last_lines_.size() > kLinesKept) last_lines_.pop_front();
}

void Client::stop() noexcept {
  try {
    // Before its greeting, it has nothing to finish.
    if (process_) process_->stop(store_.empty() ? Nanos{} : kTimeToStop);
    process_.reset();
    if (folder_) remove_folders_in(folder_->path());
  } catch (...) {  // NOLINT(bugprone-empty-catch): it is killed next
  }
  process_.reset();
  reader_ = {};
  store_.clear();
  held_.clear();
  replies_ = settled_bytes_ = 0;
}

/// A vendor's library may keep some memory of each engine until the process ends, as cuDNN 9 does.
void Client::stop_if_grown(std::size_t resident_bytes) {
  if (++replies_ <= kRepliesToSettle) settled_bytes_ = std::max(settled_bytes_, resident_bytes);
  if (resident_bytes <= settled_bytes_ + kMostGrowth) return;
  reporter_.log(label() + " has grown, and will start again");
  stop();
}

void Client::start() {
  Names command = options_.command;
  Names variables = variables_;
  if (command.empty()) {
    if (!folder_) folder_.emplace();
    command = own_command();
    command.insert(command.end(), {"worker", "--folder", folder_->path()});
    variables.push_back("TMPDIR=" + folder_->path().string());
  }
  try {
    process_ = std::make_unique<ChildProcess>(
        command, ChildOptions{true, [this](std::string_view line) { log_line(line); }, variables});
    store_ =
        await_answer(FileTransfer({}, {}, true, reporter_)).json.at("store").get<std::string>();
  } catch (const Lost&) {
    throw;
  } catch (const BackendError& error) {
    throw Lost(error.what());
  }
}

void Client::fail_ended() {
  process_->stop(kTimeToStop);
  const int status = process_->wait();
  const std::string text =
      fmt::format("{} {}{}{}", label(), describe_ending(status),
                  status == -SIGKILL ? ", as happens when memory runs out" : "", recent_output());
  if (status == kConnectionLost) throw Lost(text);
  throw WorkerFailure(text);
}

void Client::fail_timed_out(Seconds timeout) const {
  const bool starting = store_.empty();
  const std::string text =
      fmt::format("{} timed out after {:g} s, and was stopped; {}{}", label(), timeout.count(),
                  starting ? "it must run `trtdyno worker`, and start within --timeout"
                           : "--timeout gives it longer",
                  recent_output());
  if (starting) throw Lost(text, true);
  throw WorkerFailure(text);
}

Message Client::await_answer(const FileTransfer& transfer) {
  const Seconds timeout =
      store_.empty() ? time_to_start(options_.timeout) : options_.timeout.value_or(kUsualTimeout);
  Nanos deadline = now() + to_nanos(timeout);
  for (bool cancelling = false;; reader_.feed(process_->read_some(50ms))) {
    while (auto message = reader_.next()) {
      transfer.unpack(message->json);
      if (!pass_on(message->json, reporter_)) return std::move(*message);
    }
    for (const std::string& line : split(reader_.take_stray(), "\n")) log_line(line);
    if (process_->output_ended()) fail_ended();
    if (!cancelling && reporter_.cancelled()) {
      cancelling = true;
      deadline = now() + kTimeToStop;
      process_->send(frame({{{"kind", "cancel"}}}).front());
    }
    if (now() < deadline) continue;
    if (cancelling) throw Cancelled();
    fail_timed_out(timeout);
  }
}

/// A worker on this machine opens a model by its path. If the file changed meanwhile, the worker
/// may have read another, so it is asked again, and is then sent the bytes.
Reply Client::exchange(Request request) {
  const auto count_at_paths = [models = request.models] {
    return std::ranges::count_if(models, &runtime::ModelData::is_at_path, runtime::data_of);
  };
  const auto before = options_.command.empty() ? count_at_paths() : 0;
  if (before == 0) return exchange_once(std::move(request));
  try {
    if (Reply reply = exchange_once(request); count_at_paths() == before) return reply;
  } catch (const Error&) {
    if (count_at_paths() == before) throw;
  }
  return exchange(std::move(request));
}

Reply Client::exchange_once(Request request) {
  last_lines_.clear();
  // One that ended while idle costs no trial.
  if (process_) reader_.feed(process_->read_some(Nanos{}));
  if (process_ && process_->output_ended()) stop();
  Message answer;
  try {
    if (!process_) start();
    FileTransfer transfer(store_, held_, options_.command.empty(), reporter_);
    const RemoteRequest remote = transfer.pack(std::move(request));
    for (Bytes& part : frame(encode(remote))) process_->send(std::move(part));
    answer = await_answer(transfer);
    held_ = remote.keep;
    if (answer.json.at("kind") != "error") {
      stop_if_grown(answer.json.value("resident_bytes", std::size_t{0}));
      return decode_reply(answer);
    }
    // After a fault of the device, a process may be good for nothing.
    if (answer.json.at("type") == "backend") stop();
    held_.clear();
  } catch (const Json::exception& error) {
    stop();
    throw WorkerFailure(
        fmt::format("{} sent a message that cannot be read: {}", label(), describe(error)));
  } catch (...) {
    stop();
    throw;
  }
  throw_error(answer.json);
}

/// The file stays here, and the worker builds with a copy.
Reply Client::exchange_with_timing_cache(Request request) {
  Options& options = request.parameters.options;
  runtime::CacheFile file(std::exchange(options.cache.timing_cache, {}), "timing cache", reporter_);
  request.parameters.timing_caches.resize(1);
  file.load([&](const Bytes& cache) {
    request.parameters.timing_caches = {cache};
    return true;
  });
  Parameters merging{Operation::merge_timing_caches,
                     {.backend = options.backend, .recipe = {.builder = options.recipe.builder}}};
  Reply reply = exchange(std::move(request));
  const Bytes& grown = reply.payload.timing_cache;
  if (grown.empty()) return reply;
  file.save([&](const Bytes& other) {
    merging.timing_caches = {grown, other};
    const Bytes merged = other.empty() ? grown : exchange({merging}).payload.timing_cache;
    return merged.empty() ? std::nullopt : std::optional(merged);
  });
  return reply;
}

Reply Client::execute(Request request) {
  Options& options = request.parameters.options;
  reporter_ = Reporter(options.observer);
  if (options_.device) options.backend.device = options_.device;
  // The worker's own environment may name another.
  if (options.backend.name.empty()) options.backend.name = environment("TRTDYNO_BACKEND");
  const bool remote = !options_.command.empty();
  std::optional<fs::path> source;
  if (!request.models.empty()) source = runtime::data_of(request.models.front()).path;
  const bool sends_cache = remote && !options.cache.timing_cache.empty();
  Reply reply =
      sends_cache ? exchange_with_timing_cache(std::move(request)) : exchange(std::move(request));
  for (Result& result : reply.report.results) {
    if (source && source->empty()) result.model.path.clear();
    if (remote)
      add_diagnostic(result, diagnose(Severity::note, "ran-in-worker", "this ran in {worker}",
                                      fmt::arg("worker", label())));
  }
  reporter_ = {};
  return reply;
}

}  // namespace trtdyno::worker
