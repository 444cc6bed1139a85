#pragma once

#include <set>

#include "core/json.hpp"
#include "result/gate.hpp"

namespace trtdyno::report {

/// How one document came about.
struct Run {
  std::string command_line;
  std::string system;
};

Run run_of(const Json& document);

/// `warnings`, and then the results' own, each after the ids of those that have it.
Names labelled_warnings(const Report& report, Names warnings);

/// A result document, with what it decodes to.
struct SavedDocument {
  Json json;
  Report report;
  /// What tells it from the others.
  std::string label;
};

/// Several result documents as one.
struct Collection {
  /// An evaluation is joined to the timings of the same model, backend and recipe. Ids are
  /// distinct.
  Report report;
  std::vector<result::GateCheck> gate;
  std::vector<Run> runs;
  Names warnings;
  /// Of `trtdyno power`.
  std::vector<double> power_w;

  /// Throws InputError or the JSON library's exceptions for anything but a result document.
  void add(const Json& document);
  /// A timing whose id is in more than one gets its document's label.
  static Collection of(std::vector<SavedDocument> documents);

 private:
  void add(Report more, const Json& document, const std::set<std::string>& repeated,
           const std::string& label);
};

}  // namespace trtdyno::report
