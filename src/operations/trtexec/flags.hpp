#pragma once

#include "backends/tensorrt/release.hpp"
#include "core/text.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/options/measure.hpp"

// Our options as a release of trtexec spells them. Each function rejects what it has no flag for.
namespace trtdyno::trtexec {

using tensorrt::Release;

bool is_from(const Release& release, int major, int minor = 0);

/// The device, plugins and loading.
Names system_flags(const Release& release, const Options& options);
/// `recipe` is what is left for the builder, with complete profiles.
Names build_flags(const Release& release, const Recipe& recipe, bool has_qdq = false);
Names run_flags(const Release& release, const MeasureOptions& measure);
/// The user's own arguments, with what they need.
Names extra_flags(const Release& release, Names arguments);

bool tunes_remotely(const Names& arguments);
std::string shapes_flag(std::string_view flag, const std::map<std::string, Shape>& shapes);

/// "disable-external-tactic-sources" becomes "disableExternalTacticSources".
std::string camel_case(const std::string& word);
/// A preview feature as trtexec names it.
std::string preview_name(const std::string& word);

}  // namespace trtdyno::trtexec
