#include "runtime/layer_names.hpp"

namespace trtdyno::runtime {

Names nodes_in_name(std::string name, const std::set<std::string>& known) {
  if (known.contains(name)) return {name};
  for (const char* separator : {" + ", " || ", ", ", "PWN("})
    name = join(split(name, separator), "\n");
  Names nodes;
  for (std::string part : split(name, "\n")) {
    while (!known.contains(part) && part.ends_with(')')) part.pop_back();
    if (known.contains(part)) nodes.push_back(part);
  }
  return nodes;
}

std::string stem_of(std::string name, const std::set<std::string>& known) {
  if (name.starts_with("fused ")) name.erase(0, name.find(' ') + 1);
  while (!name.empty() && !known.contains(name)) {
    const std::size_t end = name.find_last_of("_/ ");
    name.resize(end == std::string::npos ? 0 : end);
  }
  return name;
}

}  // namespace trtdyno::runtime
