#include "worker/server.hpp"

#include <fcntl.h>
#include <malloc.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "core/atomic_file.hpp"
#include "core/memory.hpp"
#include "core/system.hpp"
#include "worker/file_transfer.hpp"

namespace trtdyno::worker {
namespace {

fs::path created(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) reject("--folder: cannot make {}: {}", quote(folder.string()), error.message());
  return folder;
}

class Server {
 public:
  explicit Server(const fs::path& folder)
      : scratch_(created(folder)), executor_(folder.empty() ? scratch_.path() : folder) {
    // Whatever a plugin reads or prints must not touch the messages.
    const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    ::dup2(nothing.get(), STDIN_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }

  [[noreturn]] void run() {
    send({{{"kind", "hello"}, {"trtdyno", trtdyno_version()}, {"store", store().string()}}});
    const std::jthread listener([this] { listen(); });
    while (true) answer(next_request());
  }

 private:
  fs::path store() const { return scratch_.path() / "store"; }

  /// On a thread of its own, so that even a hung build ends when the client goes.
  [[noreturn]] void listen() {
    FrameReader reader;
    std::string chunk(std::size_t{1} << 18U, '\0');
    try {
      for (ssize_t count = 1; count > 0 || (count < 0 && errno == EINTR);) {
        count = ::read(input_.get(), chunk.data(), chunk.size());
        if (count > 0) reader.feed({chunk.data(), static_cast<std::size_t>(count)});
        while (auto message = reader.next()) take(std::move(*message));
      }
    } catch (const std::exception& error) {
      std::ignore = std::fprintf(stderr, "error: %s\n", error.what());
      end(3);
    }
    end(0);
  }

  [[noreturn]] static void end(int status) {
    remove_temporary_paths();
    ::_exit(status);
  }

  void take(Message message) {
    const std::scoped_lock lock(queue_mutex_);
    cancelled_ = message.json["kind"] == "cancel";
    if (!cancelled_) queue_.push_back(std::move(message));
    arrived_.notify_one();
  }

  Message next_request() {
    std::unique_lock lock(queue_mutex_);
    arrived_.wait(lock, [&] { return !queue_.empty(); });
    Message request = std::move(queue_.front());
    queue_.pop_front();
    return request;
  }

  void send(Message message) {
    const std::scoped_lock lock(output_mutex_);
    for (const Bytes& part : frame(std::move(message))) {
      if (write_all(output_, part.view())) continue;
      if (errno == EPIPE) end(0);
      std::ignore = std::fprintf(stderr, "error: cannot answer: %s\n", last_system_error().c_str());
      end(3);
    }
  }

  void answer(Message request) {
    const auto refuse = [&](const char* type, const std::string& text) {
      send({{{"kind", "error"}, {"type", type}, {"text", text}}});
    };
    try {
      const Reply reply = execute(decode_request(std::exchange(request, {})));
      Message message = encode(reply);
      ::malloc_trim(0);
      message.json["resident_bytes"] = resident_memory();
      send(std::move(message));
    } catch (const InputError& error) {
      refuse("input", error.what());
    } catch (const Cancelled& error) {
      refuse("cancelled", error.what());
    } catch (const std::bad_alloc&) {
      refuse("backend", "the worker ran out of memory; use a smaller batch or shape");
    } catch (const std::exception& error) {
      refuse("backend", error.what());
    }
  }

  Reply execute(RemoteRequest remote) {
    store_files(remote, store());
    Request request{std::move(remote.order)};
    for (const std::string& path : remote.models) request.models.push_back(Model::from_file(path));
    remote = {};
    Options& options = request.parameters.options;
    options.observer = observer_for([this](Message message) { send(std::move(message)); },
                                    [this] { return cancelled_.load(); });
    if (request.parameters.timing_caches.size() != 1) return executor_.execute(std::move(request));
    const fs::path copy = options.cache.timing_cache = scratch_.path() / "client.cache";
    fs::remove(copy);
    if (const Bytes& cache = request.parameters.timing_caches.front(); !cache.empty())
      write_atomically(copy, cache.text());
    Reply reply = executor_.execute(std::move(request));
    if (path_exists(copy)) reply.payload.timing_cache = read_file(copy);
    return reply;
  }

  Descriptor input_{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)};
  Descriptor output_{::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)};
  ScratchFolder scratch_;
  InProcess executor_;
  std::mutex output_mutex_;
  std::mutex queue_mutex_;
  std::condition_variable arrived_;
  std::deque<Message> queue_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

void serve(const fs::path& folder) { Server(folder).run(); }

}  // namespace trtdyno::worker
