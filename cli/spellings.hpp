// How trtexec and Polygraphy spell our options.
#pragma once

#include <string>
#include <string_view>

#include "core/text.hpp"

namespace trtdyno::cli {

/// What to type in place of another tool's `flag`, such as "--precision fp16" for "--fp16". Empty
/// for a flag that neither has.
std::string our_spelling(const std::string& flag);

/// `message` with each of our options replaced by the flag among trtexec's `typed` that stands for
/// it.
std::string with_typed_flags(std::string message, const Names& typed);

}  // namespace trtdyno::cli
