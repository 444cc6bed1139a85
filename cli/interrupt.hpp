#pragma once

namespace trtdyno::cli {

/// From here on, Ctrl-C, SIGTERM and SIGHUP ask the work to stop, and a second ends the process.
/// A closed pipe becomes a failed write.
void handle_signals();

/// Lets those three signals end the process again, for a worker, which its client watches.
void stop_handling_interrupts();

bool interrupted();

/// While a backend will not ask whether to stop, the first Ctrl-C ends the process too. That is
/// safe, since every file is written atomically, and the temporary ones are removed first.
void set_cancellable(bool cancellable);

}  // namespace trtdyno::cli
