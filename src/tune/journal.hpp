#pragma once

#include "core/files.hpp"
#include "tune/space.hpp"

namespace trtdyno::tuning {

/// What a search has done. See docs/formats.md.
struct Journal {
  /// All that the trials depend on, by what a message calls it.
  std::map<std::string, std::string> conditions;
  double spent_s = 0;
  std::size_t builds = 0;
  std::vector<Attempt> attempts;
};

std::string encode(const Journal& journal);
/// Rejects text that is no whole journal, or one of a later format.
Journal decode_journal(std::string_view text, const std::string& label);

/// The journal at `path`, or a new one. Rejects one whose trials had other conditions.
Journal open_journal(const fs::path& path, const std::map<std::string, std::string>& conditions);
/// Rejects trials that are not of this space.
void check_fits(const Journal& journal, const Space& space);

}  // namespace trtdyno::tuning
