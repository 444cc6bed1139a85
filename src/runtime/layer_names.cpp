#include "runtime/layer_names.hpp"

namespace trtdyno::runtime {

Names nodes_in_name(std::string name, const IsKnown& is_known) {
  if (is_known(name)) return {name};
  for (const char* separator : {" + ", " || ", ", ", "PWN("})
    name = join(split(name, separator), "\n");
  Names nodes;
  for (std::string part : split(name, "\n")) {
    while (!is_known(part) && part.ends_with(')')) part.pop_back();
    if (is_known(part)) nodes.push_back(part);
  }
  return nodes;
}

std::string stem_of(std::string name, const IsKnown& is_known) {
  if (name.starts_with("fused ")) name.erase(0, name.find(' ') + 1);
  while (!name.empty() && !is_known(name)) {
    const std::size_t end = name.find_last_of("_/ ");
    name.resize(end == std::string::npos ? 0 : end);
  }
  return name;
}

}  // namespace trtdyno::runtime
