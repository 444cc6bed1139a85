#pragma once

#include <map>
#include <string>

#include "core/files.hpp"
#include "serve/triton_config.hpp"
#include "trtdyno/model.hpp"

namespace trtdyno::serve {

/// Rejects a name that is no folder's, and a repository that cannot take the model.
void check_repository(const fs::path& repository, const std::string& name);

/// Adds a version, with `sample` for its warm-up and `classes` for its labels, and fills in where
/// it went. No earlier file is lost: another configuration stays as `config.pbtxt.before-N`.
void add_version(const fs::path& repository, TritonModel& described, const Model& model,
                 const TensorMap& sample, const Names& classes);

}  // namespace trtdyno::serve
