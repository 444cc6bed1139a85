#include "interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <string_view>
#include <tuple>

#include "core/clock.hpp"
#include "core/temporary_path.hpp"

namespace trtdyno::cli {
namespace {

using namespace std::chrono_literals;

// `timeout` and some launchers deliver one Ctrl-C twice, to the process and to its group.
constexpr Nanos kEcho = 200ms;

std::atomic<Nanos::rep> first_signal{0};
std::atomic<bool> can_wait{true};

void on_signal(int /*number*/) {
  const Nanos::rep time = now().count();
  Nanos::rep first = 0;
  const bool again =
      !first_signal.compare_exchange_strong(first, time) && time - first > kEcho.count();
  if (can_wait && !again) return;
  constexpr std::string_view kMessage = "\ntrtdyno: cancelled\n";
  std::ignore = ::write(STDERR_FILENO, kMessage.data(), kMessage.size());
  remove_temporary_paths();
  ::_exit(128 + SIGINT);
}

}  // namespace

void handle_signals() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // Under nohup it stays ignored.
  if (struct sigaction old{}; ::sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
    ::sigaction(SIGHUP, &action, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

void stop_handling_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (struct sigaction old{};
        ::sigaction(number, nullptr, &old) == 0 && old.sa_handler == on_signal)
      std::ignore = std::signal(number, SIG_DFL);
  }
}

bool interrupted() { return first_signal != 0; }

void set_cancellable(bool cancellable) { can_wait = cancellable; }

}  // namespace trtdyno::cli
