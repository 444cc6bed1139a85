#pragma once

#include <stdexcept>

#include "trtdyno/export.hpp"

namespace trtdyno {

/// The base of everything trtdyno throws, std::bad_alloc aside.
/// A message names the cause and, where there is one, the remedy, in command-line terms.
class TRTDYNO_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad option, model or file.
class TRTDYNO_API InputError : public Error {
 public:
  using Error::Error;
};

/// The backend or the device is missing, failed or ran out of memory.
class TRTDYNO_API BackendError : public Error {
 public:
  using Error::Error;
};

/// Observer::cancelled asked to stop before there was anything to return.
class TRTDYNO_API Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace trtdyno
