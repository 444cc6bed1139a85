#include "data/dimension_roles.hpp"

#include <array>

#include "core/dtype.hpp"

namespace trtdyno::data {
namespace {

/// Names that exporters and converters make up: "unk__12", "x_dynamic_axes_1", "s0".
bool says_nothing(const std::string& name) {
  constexpr std::array kMadeUp{"unk", "dynamic", "dim_", "dim0", "dim1"};
  if (std::ranges::any_of(kMadeUp, [&](const char* mark) { return contains(name, mark); }))
    return true;
  const bool numbered =
      name.size() > 1 && name.find_first_not_of("0123456789", 1) == std::string::npos;
  return name.empty() || numbered;
}

bool names_batch(const std::string& name) {
  const bool expression = name.find_first_of("+*/") != std::string::npos;
  return (contains(name, "batch") && !expression) || name == "bs" || name == "bsz";
}

bool names_tokens(const std::string& name) {
  const bool cached = contains(name, "past") || contains(name, "total") || contains(name, "+");
  return !cached && (contains(name, "seq") || contains(name, "token") || contains(name, "len") ||
                     name == "s" || name == "t" || name == "l");
}

std::optional<std::int64_t> shared_leading_extent(const Signature& signature) {
  std::optional<std::int64_t> leading;
  for (const Port& input : signature.inputs) {
    if (input.shape.size() < 2) continue;
    // A dimension that is or was free, and is no batch, counts something else, such as points.
    if (input.shape[0] < 1 || !input.dim_name(0).empty() ||
        input.shape[0] != leading.value_or(input.shape[0]))
      return std::nullopt;
    leading = input.shape[0];
  }
  const auto agrees = [&](const Port& output) {
    return !output.rank_known ||
           (!output.shape.empty() && (output.shape[0] < 0 || output.shape[0] == leading));
  };
  return std::ranges::any_of(signature.outputs, agrees) ? leading : std::nullopt;
}

}  // namespace

bool is_batch_axis(const Port& input, std::size_t axis) {
  if (input.shape[axis] >= 0) return false;
  const std::string name = lowercase(input.dim_name(axis));
  if (names_batch(name)) return true;
  if (axis != 0) return false;
  const auto is_named_batch = [](const std::string& other) {
    return names_batch(lowercase(other));
  };
  if (std::ranges::any_of(input.dim_names, is_named_batch)) return false;
  return name == "n" || name == "b" || (says_nothing(name) && input.shape.size() > 1);
}

bool is_token_axis(const Port& input, std::size_t axis) {
  if (input.shape[axis] >= 0 || is_batch_axis(input, axis)) return false;
  const std::string name = lowercase(input.dim_name(axis));
  const std::size_t rank = input.shape.size();
  if (input.dtype == DType::int32 || input.dtype == DType::int64) {
    return rank <= 2 && (names_tokens(name) || (axis == 1 && says_nothing(name)));
  }
  // Token embeddings: batch, sequence and a fixed width.
  return is_floating(input.dtype) && rank == 3 && axis < 2 && input.shape[2] >= 0 &&
         contains(name, "seq") && names_tokens(name);
}

std::int64_t batch_size(const Signature& signature, const std::map<std::string, Shape>& shapes) {
  for (Port input : signature.inputs) {
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      // An engine fixes a dimension that its profile pins, and its manifest keeps the name.
      if (!input.dim_name(axis).empty()) input.shape[axis] = -1;
      if (is_batch_axis(input, axis)) return shapes.at(input.name).at(axis);
    }
  }
  return shared_leading_extent(signature).value_or(1);
}

bool is_mask(const Port& input) { return contains(lowercase(input.name), "mask"); }

std::optional<SequenceAxis> sequence_measured_by(const Port& lengths,
                                                 const std::vector<Port>& inputs) {
  const std::string name = lowercase(lengths.name);
  const auto ends = [&](const char* word) { return name.ends_with(word); };
  const auto has = [&](const char* word) { return contains(name, word); };
  if ((lengths.dtype != DType::int32 && lengths.dtype != DType::int64) ||
      (lengths.shape.size() > 1 && lengths.shape != Shape{lengths.shape[0], 1}) ||
      std::ranges::none_of(std::array{"len", "lens", "length", "lengths"}, ends) ||
      std::ranges::any_of(std::array{"max", "min_", "past", "cache", "output"}, has))
    return std::nullopt;
  std::vector<SequenceAxis> found;
  for (const Port& other : inputs) {
    if (&other == &lengths || other.shape.size() < 2 || is_mask(other) || is_state(other)) continue;
    std::vector<SequenceAxis> own;
    for (std::size_t axis = 0; axis < other.shape.size(); ++axis) {
      const bool was_free = other.shape[axis] < 0 || !other.dim_name(axis).empty();
      const bool leads = axis == 0 && !contains(lowercase(other.dim_name(1)), "batch");
      if (was_free && !leads && !names_batch(lowercase(other.dim_name(axis))))
        own.push_back({other.name, axis});
    }
    if (own.empty() && other.shape.size() == 2) own.push_back({other.name, 1});
    if (own.size() != 1) continue;
    if (name.starts_with(lowercase(other.name) + "_")) return own.front();
    found.push_back(own.front());
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

bool is_state(const Port& input) {
  const std::string name = lowercase(input.name);
  return is_floating(input.dtype) &&
         (contains(name, "past") || contains(name, "cache") ||
          (contains(name, "state") && !contains(name, "hidden_states")));
}

std::int64_t example_extent(const Port& input, std::size_t axis) {
  const std::string name = lowercase(input.dim_name(axis));
  const bool image = input.shape.size() >= 4 && !contains(name, "past");
  const bool channels_last = image && (input.shape.back() == 1 || input.shape.back() == 3);
  if (contains(name, "channel") || (image && axis == 1 && !channels_last)) return 3;
  return image || contains(name, "height") || contains(name, "width") ? 224 : 128;
}

}  // namespace trtdyno::data
