#include "core/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

// The first interface needs only headers. The second links ICU, and takes over SIGCHLD or needs
// pidfd_open().
#define BOOST_PROCESS_USE_STD_FS
// fork() would copy the page tables of a process that holds models, and run its fork handlers.
#define BOOST_POSIX_HAS_VFORK 1
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/env.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/group.hpp>
#include <boost/process/v1/posix.hpp>
#include <boost/process/v1/search_path.hpp>

#include <array>
#include <csignal>
#include <cstring>

#include "core/fail.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;
namespace bp = boost::process::v1;

constexpr std::size_t kPipeChunk = 1U << 16U;
/// A longer line is passed on in parts.
constexpr std::size_t kLongestLine = 1U << 20U;

/// Returns the child's end. Its input is a socket, since writing to one need not raise SIGPIPE.
Descriptor open_channel(Descriptor& ours, bool to_child, bool wanted = true) {
  if (!wanted) return Descriptor(::open("/dev/null", O_RDWR | O_CLOEXEC));
  std::array<int, 2> ends{};
  if ((to_child ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                : ::pipe2(ends.data(), O_CLOEXEC)) != 0)
    fail("cannot make a pipe: {}", last_system_error());
  ours = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

/// Should we be killed, the child's next write ends it, even if we ignore SIGPIPE.
struct DefaultSigpipe : bp::detail::handler {
  template <class Executor>
  void on_exec_setup(Executor& /*executor*/) const {
    std::ignore = std::signal(SIGPIPE, SIG_DFL);
  }
};

/// Closes `source` at its end.
void read_into(std::string& text, Descriptor& source) {
  std::array<char, kPipeChunk> chunk;
  const ssize_t count = ::read(source.get(), chunk.data(), chunk.size());
  if (count > 0) text.append(chunk.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EINTR)) source = Descriptor();
}

/// The last line needs no line break.
std::optional<std::string> take_line(std::string& text, bool ended) {
  const std::size_t end = text.find('\n');
  if (text.empty() || (end == std::string::npos && !ended && text.size() < kLongestLine))
    return std::nullopt;
  std::string line = text.substr(0, end);
  text.erase(0, line.size() + 1);
  return line;
}

}  // namespace

/// In a group of its own, it misses the terminal's Ctrl-C and can be stopped with its children.
struct ChildProcess::Process {
  bp::group group;
  bp::child child;
  std::error_code ignored;

  void kill() {
    if (group.valid()) group.terminate(ignored);
  }
  /// A process outside the terminal's own group is stopped when it prompts there.
  bool waits_for_terminal() const {
    siginfo_t state{};
    return ::waitid(P_PID, static_cast<id_t>(child.id()), &state, WSTOPPED | WNOHANG | WNOWAIT) ==
               0 &&
           state.si_code == CLD_STOPPED &&
           (state.si_status == SIGTTOU || state.si_status == SIGTTIN);
  }

  /// Its children end with it, before its number can be used again.
  bool has_ended() {
    if (child.running(ignored)) return false;
    kill();
    return true;
  }
};

ChildProcess::ChildProcess(const Names& command, ChildOptions options)
    : options_(std::move(options)), process_(std::make_unique<Process>()) {
  const std::string& name = command.front();
  const std::string program = contains(name, "/") ? name : bp::search_path(name).string();
  if (program.empty()) fail("cannot start {}: it is not on PATH", quote(name));
  bp::environment variables = boost::this_process::environment();
  for (const std::string& entry : options_.variables)
    variables[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  const Descriptor in = open_channel(input_, true, options_.takes_input);
  const Descriptor out = open_channel(output_, false);
  const Descriptor err = open_channel(errors_, false, options_.on_error_line != nullptr);
  std::error_code error;
  process_->child = bp::child(
      bp::exe = program, bp::args = Names(command.begin() + 1, command.end()), variables,
      process_->group, bp::posix::use_vfork, DefaultSigpipe(), error,
      bp::posix::fd.bind(STDIN_FILENO, in.get()), bp::posix::fd.bind(STDOUT_FILENO, out.get()),
      bp::posix::fd.bind(STDERR_FILENO, err.get()));
  if (error) fail("cannot start {}: {}", quote(name), error.message());
}

ChildProcess::~ChildProcess() {
  process_->kill();
  wait();
}

int ChildProcess::wait() {
  process_->child.wait(process_->ignored);
  process_->kill();
  const int status = process_->child.exit_code();
  return WIFSIGNALED(process_->child.native_exit_code()) ? -status : status;
}

void ChildProcess::stop(Nanos patience) {
  // Closing would not do, since a forked child of ours may hold the socket too.
  ::shutdown(input_.get(), SHUT_WR);
  unsent_.clear();
  const Nanos deadline = now() + patience;
  while (!process_->has_ended() && now() < deadline) read_some(2ms);
  process_->kill();
  while (errors_ && now() < deadline + 100ms) read_some(2ms);
}

std::optional<std::string> ChildProcess::read_line(Nanos patience) {
  const Nanos deadline = now() + patience;
  while (true) {
    if (auto line = take_line(pending_, output_ended())) return line;
    if (output_ended() || now() >= deadline) return std::nullopt;
    exchange(std::min<Nanos>(deadline - now(), 100ms));
  }
}

std::string ChildProcess::read_some(Nanos patience) {
  if (pending_.empty()) exchange(patience);
  return std::exchange(pending_, {});
}

void ChildProcess::exchange(Nanos patience) {
  if (process_->waits_for_terminal()) {
    process_->kill();
    process_->child.wait(process_->ignored);
    pending_errors_ += errors_
                           ? "\nit asked for something at the terminal, such as a password or a "
                             "new host's key; log in once by hand, and use a key with ssh-agent\n"
                           : "";
  }
  // Once it has ended, all that it wrote is in the pipes.
  const bool ended = process_->has_ended();
  std::array<pollfd, 3> waiting{{{output_.get(), POLLIN, 0},
                                 {errors_.get(), POLLIN, 0},
                                 {unsent_.empty() ? -1 : input_.get(), POLLOUT, 0}}};
  const int timeout_ms = ended ? 0 : std::max(0, static_cast<int>(to_ms(patience))) + 1;
  if (::poll(waiting.data(), waiting.size(), timeout_ms) < 0) return;
  const auto receive = [&](const pollfd& state, Descriptor& source, std::string& text) {
    if (state.revents != 0) read_into(text, source);
    if (state.revents == 0 && ended) source = Descriptor();
  };
  receive(waiting[0], output_, pending_);
  receive(waiting[1], errors_, pending_errors_);
  while (const auto line = take_line(pending_errors_, !errors_)) options_.on_error_line(*line);
  if (waiting[2].revents != 0) write_some();
}

void ChildProcess::write_some() {
  Bytes& next = unsent_.front();
  const ssize_t count =
      ::send(input_.get(), next.view().data(), next.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count < 0 && errno != EINTR && errno != EAGAIN) unsent_.clear();
  if (count < 0) return;
  next = next.from(static_cast<std::size_t>(count));
  if (next.empty()) unsent_.pop_front();
}

std::string describe_ending(int status) {
  return status >= 0 ? fmt::format("exited with status {}", status)
                     : fmt::format("was killed by signal {} ({})", -status, ::strsignal(-status));
}

}  // namespace trtdyno
