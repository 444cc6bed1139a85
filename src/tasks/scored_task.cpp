#include "tasks/scored_task.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"
#include "data/shape_solver.hpp"

namespace trtdyno::tasks {

const Port& find_output(const Subject& subject, const Names& usual) {
  const std::vector<Port>& outputs = subject.hints.signature.outputs;
  const std::string& named = subject.options.labels.scores;
  for (const std::string& name : named.empty() ? usual : Names{named}) {
    if (const Port* const output = find_named(outputs, name)) return *output;
  }
  if (!named.empty()) reject_unknown("--scores", "output", named, names_of(outputs));
  if (outputs.size() != 1)
    reject("several outputs could be the one to score; name it with --scores:{}",
           data::list_inputs(outputs));
  return outputs.front();
}

void require_whole_images(const Subject& subject, const char* task) {
  const Preprocessing how = subject.feed.preprocessing.value_or(Preprocessing{});
  if (contains(how.fit, "crop") || (how.fit == "own-size" && !how.size.empty()))
    reject(
        "--task {} needs the whole of each image, and {} crops it; give --preprocess stretch or "
        "letterbox, with the model's --mean and --std",
        task, printable(how.name));
}

}  // namespace trtdyno::tasks
