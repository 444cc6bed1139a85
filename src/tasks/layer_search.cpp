#include "tasks/layer_search.hpp"

#include "core/dtype.hpp"
#include "tasks/output_error.hpp"

namespace trtdyno::tasks {
namespace {

using Places = std::vector<std::size_t>;

class Search {
 public:
  explicit Search(const std::vector<graph::Value>& values)
      : values_(values), right_(values.size()), readers_(values.size()) {
    for (const graph::Value& value : values) {
      for (const std::size_t parent : value.parents) ++readers_[parent];
    }
  }

  /// What may still hold the cause of `wrong`. A right value clears all that it comes from, which
  /// is what makes the search short. The direct sources must each be seen to be right, though,
  /// since an error can vanish on one path and last on another.
  Places suspects(std::size_t wrong) const {
    std::vector<bool> cleared = right_;
    std::vector<bool> feeds(values_.size());
    std::vector<bool> direct(values_.size());
    feeds[wrong] = direct[wrong] = true;
    Places open;
    Places unseen_sources;
    for (std::size_t place = values_.size(); place-- > 0;) {
      for (const std::size_t parent : values_[place].parents) {
        cleared[parent] = cleared[parent] || cleared[place];
        feeds[parent] = feeds[parent] || feeds[place];
        direct[parent] = direct[parent] || (direct[place] && (place == wrong || !can_probe(place)));
      }
      if (place == wrong || !feeds[place] || right_[place] || !can_probe(place)) continue;
      if (!cleared[place]) open.push_back(place);
      if (direct[place]) unseen_sources.push_back(place);
    }
    Places found = open.empty() ? unseen_sources : open;
    std::ranges::reverse(found);
    return found;
  }

  /// One from each stretch: the one with most readers, since that lies on the trunk of a network,
  /// where an error lasts.
  Places pick(const Places& places) const {
    if (places.size() <= kMostExposed) return places;
    Places picked;
    for (std::size_t stretch = 0; stretch < kMostExposed; ++stretch) {
      const std::size_t start = stretch * places.size() / kMostExposed;
      const auto within =
          std::span(places).subspan(start, (stretch + 1) * places.size() / kMostExposed - start);
      picked.push_back(
          std::ranges::max(within, {}, [&](std::size_t place) { return readers_[place]; }));
    }
    return picked;
  }

  /// The value of this name and its parents, as far as they are among `places`.
  Places around(const std::string& name, Places places) const {
    const graph::Value* const value = find_named(values_, name);
    if (value == nullptr) return {};
    std::erase_if(places, [&](std::size_t place) {
      return &values_[place] != value && !holds(value->parents, place);
    });
    return places;
  }

  void mark_right(std::size_t place) { right_[place] = true; }

 private:
  bool can_probe(std::size_t place) const {
    return is_floating(values_[place].dtype.value_or(DType::boolean));
  }

  const std::vector<graph::Value>& values_;
  std::vector<bool> right_;
  std::vector<std::size_t> readers_;
};

}  // namespace

std::optional<WrongLayer> find_first_wrong(const std::vector<graph::Value>& values,
                                           const Difference& wrong, const Probe& probe,
                                           const std::string& likely) {
  const graph::Value* const output = find_named(values, wrong.name);
  if (output == nullptr) return std::nullopt;
  auto earliest = static_cast<std::size_t>(output - values.data());
  Difference evidence = wrong;
  Search search(values);
  Places picked = search.around(likely, search.suspects(earliest));
  for (; !picked.empty() || !(picked = search.pick(search.suspects(earliest))).empty();
       picked.clear()) {
    Names names;
    for (const std::size_t place : picked) names.push_back(values[place].name);
    const std::vector<Difference> seen = probe(names);
    for (std::size_t index = 0; index < picked.size(); ++index) {
      if (!is_mismatch(seen[index])) {
        search.mark_right(picked[index]);
      } else if (picked[index] < earliest) {
        earliest = picked[index];
        evidence = seen[index];
      }
    }
  }
  return WrongLayer{values[earliest].node, values[earliest].op_type, evidence};
}

}  // namespace trtdyno::tasks
