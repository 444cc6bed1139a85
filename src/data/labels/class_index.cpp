#include "data/labels/class_index.hpp"

#include "core/fail.hpp"
#include "core/names.hpp"

namespace trtdyno::data {

ClassIndex ClassIndex::from_names(const Names& names) {
  ClassIndex classes("the model's names for its classes");
  for (std::int64_t index = 0; const std::string& name : names) {
    classes.add(name, index);
    classes.add(name.substr(0, name.find(',')), index++, 1);
  }
  return classes;
}

ClassIndex ClassIndex::imagenette() {
  ClassIndex classes("ImageNette's indices in ImageNet");
  for (const auto& [name, index] : {std::pair{"n01440764", 0},
                                    {"n02102040", 217},
                                    {"n02979186", 482},
                                    {"n03000684", 491},
                                    {"n03028079", 497},
                                    {"n03394916", 566},
                                    {"n03417042", 569},
                                    {"n03425413", 571},
                                    {"n03445777", 574},
                                    {"n03888257", 701}})
    classes.add(name, index);
  classes.length_ = 1000;
  return classes;
}

void ClassIndex::add(const std::string& name, std::int64_t index, int rank) {
  constexpr int kOtherCase = 3;
  const std::string exact = composed(name);
  for (const auto& [spelling, own] :
       {std::pair{exact, rank}, {lowercase(exact), rank + kOtherCase}}) {
    Entry& entry = entries_.try_emplace(spelling, Entry{index, own}).first->second;
    if (own < entry.rank) entry = {index, own};
    if (own == entry.rank && index != entry.index) entry.rival = index;
  }
}

const ClassIndex::Entry* ClassIndex::find(const std::string& name) const {
  const std::string exact = composed(name);
  auto found = entries_.find(exact);
  if (found == entries_.end()) found = entries_.find(lowercase(exact));
  return found == entries_.end() ? nullptr : &found->second;
}

std::pair<std::size_t, int> ClassIndex::fit_to(const std::set<std::string>& names) const {
  std::pair<std::size_t, int> fit;
  for (const std::string& name : names) {
    const Entry* const entry = find(name);
    fit = entry == nullptr ? std::pair(fit.first + 1, fit.second)
                           : std::pair(fit.first, std::max(fit.second, entry->rank));
  }
  return fit;
}

std::int64_t ClassIndex::index_of(const std::string& name) const {
  const Entry* const found = find(name);
  if (found == nullptr) reject_unknown(printable(source_), "class", name, keys_of(entries_));
  if (const auto rival = found->rival) {
    reject("{}: {} is both class {} and class {}; keep one, or give each its own name",
           printable(source_), quote(name), found->index, *rival);
  }
  return found->index;
}

}  // namespace trtdyno::data
