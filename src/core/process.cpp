#include "core/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/fail.hpp"

namespace trtdyno {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kChunk = 1U << 16U;
/// A longer line is passed on in parts.
constexpr std::size_t kLongestLine = 1U << 20U;

/// Returns the child's end. Its input is a socket, since writing to one need not raise SIGPIPE.
Descriptor open_channel(Descriptor& ours, bool to_child) {
  std::array<int, 2> ends{};
  if ((to_child ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                : ::pipe2(ends.data(), O_CLOEXEC)) != 0)
    fail("cannot make a pipe: {}", last_system_error());
  ours = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

std::vector<char*> pointers_to(Names& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Names environment_with(const Names& variables) {
  Names all = variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view own = *entry;
    const std::string_view name = own.substr(0, own.find('=') + 1);
    if (std::ranges::none_of(variables, [&](const auto& given) { return given.starts_with(name); }))
      all.emplace_back(own);
  }
  return all;
}

/// A stream with no descriptor is /dev/null.
pid_t spawn(Names words, Names variables, const std::array<Descriptor, 3>& streams) {
  const std::vector<char*> arguments = pointers_to(words);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int number = 0; const Descriptor& stream : streams) {
    stream ? ::posix_spawn_file_actions_adddup2(&actions, stream.get(), number)
           : ::posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    ++number;
  }
  // In a group of its own, it misses the terminal's Ctrl-C and can be stopped with its children.
  // Should we be killed, its next write ends it.
  posix_spawnattr_t attributes;
  sigset_t defaults;
  ::posix_spawnattr_init(&attributes);
  ::sigemptyset(&defaults);
  ::sigaddset(&defaults, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &defaults);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  pid_t id = -1;
  errno = ::posix_spawnp(&id, arguments[0], &actions, &attributes, arguments.data(),
                         pointers_to(variables).data());
  const std::string cause = errno == 0 ? "" : last_system_error();
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (!cause.empty()) fail("cannot start {}: {}", quote(words.front()), cause);
  return id;
}

/// Closes `source` at its end.
void read_into(std::string& text, Descriptor& source) {
  std::array<char, kChunk> chunk;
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

ChildProcess::ChildProcess(const Names& command, ChildOptions options)
    : options_(std::move(options)) {
  id_ = spawn(command, environment_with(options_.variables),
              {options_.takes_input ? open_channel(input_, true) : Descriptor(),
               open_channel(output_, false),
               options_.on_error_line ? open_channel(errors_, false) : Descriptor()});
}

ChildProcess::~ChildProcess() {
  ::kill(-id_, SIGKILL);
  while (::waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

int ChildProcess::wait() const {
  // The destructor reaps it, so that its number cannot be reused before then.
  siginfo_t ending{};
  while (::waitid(P_PID, static_cast<id_t>(id_), &ending, WEXITED | WNOWAIT) < 0 &&
         errno == EINTR) {
  }
  return ending.si_code == CLD_EXITED ? ending.si_status : -ending.si_status;
}

bool ChildProcess::has_ended() const {
  siginfo_t ending{};
  return ::waitid(P_PID, static_cast<id_t>(id_), &ending, WEXITED | WNOWAIT | WNOHANG) < 0 ||
         ending.si_pid != 0;
}

void ChildProcess::stop(Nanos patience) {
  input_ = Descriptor();
  const Nanos deadline = now() + patience;
  while (!has_ended() && now() < deadline) read_some(2ms);
  ::kill(-id_, SIGKILL);
  while (errors_ && now() < deadline + 100ms) read_some(2ms);
}

std::optional<std::string> ChildProcess::read_line(Nanos patience) {
  const Nanos deadline = now() + patience;
  while (true) {
    if (auto line = take_line(pending_, output_ended())) return line;
    if (output_ended() || now() >= deadline) return std::nullopt;
    exchange(deadline - now());
  }
}

std::string ChildProcess::read_some(Nanos patience) {
  if (pending_.empty()) exchange(patience);
  return std::exchange(pending_, {});
}

void ChildProcess::exchange(Nanos patience) {
  std::array<pollfd, 3> waiting{{{output_.get(), POLLIN, 0},
                                 {errors_.get(), POLLIN, 0},
                                 {unsent_.empty() ? -1 : input_.get(), POLLOUT, 0}}};
  if (::poll(waiting.data(), waiting.size(), std::max(0, static_cast<int>(to_ms(patience))) + 1) <=
      0)
    return;
  if (waiting[0].revents != 0) read_into(pending_, output_);
  if (waiting[1].revents != 0) pass_on_errors();
  if (waiting[2].revents != 0) write_some();
}

void ChildProcess::pass_on_errors() {
  read_into(pending_errors_, errors_);
  while (const auto line = take_line(pending_errors_, !errors_)) options_.on_error_line(*line);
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
