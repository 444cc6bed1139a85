#include "long_call.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace trtdyno::python {
namespace {

std::atomic<bool> interrupted = false;
struct sigaction pythons_handler{};
bool watching = false;

std::atomic<bool> exit_is_waiting = false;
// The GIL guards these.
std::thread::id exiting_thread;
int calls_in_all_threads = 0;
thread_local int calls_in_this_thread = 0;

void on_interrupt(int /*number*/) {
  interrupted = true;
  PyErr_SetInterrupt();
}

/// Asking Python for its signals would need the GIL, in the middle of a measurement.
bool start_watching() {
  if (::syscall(SYS_gettid) != ::getpid() || watching) return false;
  ::sigaction(SIGINT, nullptr, &pythons_handler);
  if (pythons_handler.sa_handler == SIG_IGN || pythons_handler.sa_handler == SIG_DFL) return false;
  struct sigaction ours = pythons_handler;
  ours.sa_handler = on_interrupt;
  ::sigaction(SIGINT, &ours, nullptr);
  return watching = true;
}

bool is_left_behind() {
  return exiting_thread != std::thread::id() && exiting_thread != std::this_thread::get_id();
}

void end_other_threads_calls() {
  exiting_thread = std::this_thread::get_id();
  exit_is_waiting = true;
  // Ctrl-C ends the wait for a build that cannot be cancelled.
  while (calls_in_all_threads > calls_in_this_thread && PyErr_CheckSignals() == 0) {
    const nb::gil_scoped_release unlocked;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  exit_is_waiting = false;
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

}  // namespace

void define_exit(nb::module_& module) {
  module.def("end_other_threads_calls", end_other_threads_calls);
  ::pthread_atfork(nullptr, nullptr, [] { calls_in_all_threads = calls_in_this_thread; });
}

NativeCall::NativeCall() {
  if (calls_in_this_thread == 0 && is_left_behind()) {
    raise_cancelled();
    throw nb::python_error();
  }
  ++calls_in_all_threads;
  ++calls_in_this_thread;
}

NativeCall::~NativeCall() {
  --calls_in_all_threads;
  --calls_in_this_thread;
}

LongCall::LongCall() : watches_(start_watching()) {}

LongCall::~LongCall() {
  if (!watches_) return;
  ::sigaction(SIGINT, &pythons_handler, nullptr);
  watching = interrupted = false;
}

bool is_cancelled() { return interrupted || exit_is_waiting; }

void raise_cancelled() {
  // SystemExit ends a thread in silence.
  if (is_left_behind()) {
    PyErr_SetNone(PyExc_SystemExit);
  } else if (PyErr_CheckSignals() == 0) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

}  // namespace trtdyno::python
