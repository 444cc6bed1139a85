#pragma once

#include "core/fail.hpp"
#include "core/json.hpp"

namespace trtdyno {

/// Rejects a stored document unless its "format" is one from 1 to `latest`.
inline void require_known_format(const Json& document, int latest) {
  const Json format = document.is_object() ? document.value("format", Json()) : Json();
  if (!format.is_number() || format < 1)
    reject(R"(it lacks a version number such as "format": {})", latest);
  if (format > latest) reject("it was written by a later trtdyno");
}

}  // namespace trtdyno
