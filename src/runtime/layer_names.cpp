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

}  // namespace trtdyno::runtime
