#include "core/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "core/fail.hpp"

namespace trtdyno {

ChildProcess::ChildProcess(const Names& command) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", last_system_error());
  output_ = Descriptor(ends[0]);
  const Descriptor childs_end(ends[1]);

  Names words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_adddup2(&actions, childs_end.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // In a group of its own, it misses the terminal's Ctrl-C and can be stopped with its children.
  // Should we be killed, its next write ends it.
  posix_spawnattr_t attributes;
  sigset_t defaults;
  ::posix_spawnattr_init(&attributes);
  ::sigemptyset(&defaults);
  ::sigaddset(&defaults, SIGPIPE);
  ::posix_spawnattr_setsigdefault(&attributes, &defaults);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  errno = ::posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
  const std::string cause = errno == 0 ? "" : last_system_error();
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (!cause.empty()) fail("cannot start {}: {}", quote(command.front()), cause);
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
  return ending.si_code == CLD_EXITED ? ending.si_status : -1;
}

std::optional<std::string> ChildProcess::read_line(Nanos patience) {
  const Nanos deadline = now() + patience;
  std::size_t end = 0;
  while ((end = pending_.find('\n')) == std::string::npos) {
    if (ended_ || now() >= deadline) return std::nullopt;
    read_more(deadline - now());
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

void ChildProcess::read_more(Nanos patience) {
  pollfd waiting{.fd = output_.get(), .events = POLLIN, .revents = 0};
  if (::poll(&waiting, 1, std::max(0, static_cast<int>(to_ms(patience))) + 1) <= 0) return;
  std::array<char, 4096> chunk{};
  const ssize_t count = ::read(output_.get(), chunk.data(), chunk.size());
  if (count > 0) pending_.append(chunk.data(), static_cast<std::size_t>(count));
  ended_ = count == 0 || (count < 0 && errno != EINTR);
}

}  // namespace trtdyno
