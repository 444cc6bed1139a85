#pragma once

#include <fmt/format.h>

#include <string_view>
#include <type_traits>

#include "trtdyno/diagnostic.hpp"

namespace trtdyno {

/// Makes a field of a `fmt::arg`. Any other argument is only wording.
template <class Argument>
void add_field(Diagnostic& diagnostic, const Argument& argument) {
  if constexpr (requires { argument.name, argument.value; }) {
    using Value = std::decay_t<decltype(argument.value)>;
    using Stored = std::conditional_t<
        std::is_integral_v<Value>, std::int64_t,
        std::conditional_t<std::is_floating_point_v<Value>, double, std::string>>;
    diagnostic.fields[argument.name] = static_cast<Stored>(argument.value);
  }
}

/// The named arguments are the fields, whether or not the text shows them. `{name:?}` quotes one,
/// and `{0}` is the first argument:
///
///     diagnose(Severity::warning, "few-samples", "{path:?} has only {0}", plural(n, "sample"),
///              fmt::arg("path", path.string()), fmt::arg("samples", n));
///
/// Every code has a row in docs/diagnostics.md.
template <class... Args>
Diagnostic diagnose(Severity severity, std::string_view code, std::string_view format,
                    Args... args) {
  Diagnostic diagnostic{severity, std::string(code), {}, {}};
  (add_field(diagnostic, args), ...);
  // fmt takes an argument for a named one only if it is not const.
  diagnostic.text = fmt::vformat(format, fmt::make_format_args(args...));
  return diagnostic;
}

}  // namespace trtdyno
