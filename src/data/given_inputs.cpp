#include "data/given_inputs.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/names.hpp"
#include "data/array_cut.hpp"
#include "data/array_file.hpp"
#include "data/npy.hpp"
#include "data/npz.hpp"
#include "data/tensor_files.hpp"

namespace trtdyno::data {
namespace {

/// Each with only the inputs' arrays, under their names and in their types.
std::vector<TensorMap> runs_in_file(const ArrayFile& file, const std::vector<Port>& inputs) {
  const ArrayCut cut = cut_arrays(file.arrays(), inputs, Cutting::runs, file.label());
  std::vector<TensorMap> runs(cut.count);
  for (const auto& [name, piece] : cut.pieces) {
    const ArrayFile::Reader read = file.reader(piece.array);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const bool repeats = run > 0 && piece.kind == ArrayPiece::Kind::shared;
      runs[run].emplace(name, repeats ? runs.front().at(name) : read(run, piece.shape));
    }
  }
  return runs;
}

/// A pipe can be read only once, so it goes by its name.
bool holds_arrays(const fs::path& path) {
  if (is_folder(path) || is_tensor_file(path)) return true;
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return false;
  const Bytes bytes = map_file(path);
  return is_npy(bytes.view()) || is_zip(bytes.view());
}

class Collector {
 public:
  explicit Collector(const std::vector<Port>& inputs) : inputs_(inputs), names_(names_of(inputs)) {}

  void add_file(const InputFile& file) {
    const std::string label = quote(file.path.string());
    if (holds_arrays(file.path)) {
      add_arrays(file, label);
    } else if (const Bytes bytes = map_file(file.path); is_npy(bytes.view())) {
      add_tensor(only_name(file), decode_npy(bytes.view(), label), label);
    } else if (is_zip(bytes.view())) {
      add_runs({decode_npz(bytes.view(), label)}, label);
    } else {
      claim(only_name(file), label);
      given_.raw[only_name(file)] = bytes;
    }
  }

  void add_runs(std::vector<TensorMap> runs, const std::string& label) {
    for (const TensorMap& tensors : runs) {
      if (keys_of(tensors) != keys_of(runs.front()))
        reject("{} holds different tensors in different iterations", label);
    }
    for (const std::string& name : keys_of(runs.front())) claim(name, label);
    merge_runs(given_.iterations, std::move(runs), label);
  }

  void add_tensor(const std::string& name, const Tensor& tensor, const std::string& source) {
    claim(name, source);
    for (TensorMap& iteration : given_.iterations) iteration.emplace(name, tensor);
  }

  /// An array that is left over, beside an input that is, has most likely the wrong name.
  GivenInputs finish() {
    Names lacking = names_;
    std::erase_if(lacking, [&](const std::string& name) { return given_.sources.contains(name); });
    if (!spare_.empty() && !lacking.empty())
      reject(
          "{} has nothing for the input {}, and no input takes its {}; rename the array, or give "
          "the input with --input or --value",
          given_.set_label, quote(lacking.front()), printable(join(spare_)));
    return std::move(given_);
  }

 private:
  std::string only_name(const InputFile& file) const {
    if (!file.name.empty()) return file.name;
    if (names_.size() == 1) return names_.front();
    reject("--input: say which input {} is for, as NAME=FILE; the inputs are {}",
           quote(file.path.string()), printable(join(names_)));
  }

  void claim(const std::string& name, const std::string& source) {
    if (!holds(names_, name)) reject_unknown(source, "input", name, names_);
    if (const auto [earlier, fresh] = given_.sources.emplace(name, source); !fresh) {
      reject("the input {} is given by both {} and {}; keep one", quote(name), earlier->second,
             source);
    }
  }

  /// With a name, a file gives its array of that name, or else its only one.
  void add_arrays(const InputFile& given, const std::string& label) {
    const std::vector<ArrayFile> files = ArrayFile::open(given.path, names_);
    const Names arrays = names_of(files.front().arrays());
    std::vector<Port> inputs = inputs_;
    if (!given.name.empty() || arrays == Names{""} || arrays == Names{"arr_0"}) {
      if (!holds(names_, only_name(given))) reject_unknown(label, "input", given.name, names_);
      inputs = {*find_named(inputs_, only_name(given))};
    }
    std::vector<TensorMap> runs;
    for (const ArrayFile& file : files)
      std::ranges::move(runs_in_file(file, inputs), std::back_inserter(runs));
    if (inputs.size() > 1) {
      given_.set_label = label;
      std::ranges::copy_if(arrays, std::back_inserter(spare_), [&](const std::string& array) {
        return !holds(names_, array) && !names_labels(array);
      });
    }
    add_runs(std::move(runs), label);
  }

  const std::vector<Port>& inputs_;
  Names spare_;
  Names names_;
  GivenInputs given_;
};

Tensor tensor_of_values(const Port& input, const std::vector<std::int64_t>& values) {
  const bool fixed = input.rank_known && !holds(input.shape, -1);
  Tensor tensor(input.dtype, fixed ? input.shape : Shape{std::ssize(values)});
  if (tensor.size() != values.size()) {
    reject("--value: {} is {}, so it takes {}, not {}", quote(input.name), format_port_type(input),
           plural(tensor.size(), "value"), values.size());
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto value = static_cast<double>(values[index]);
    tensor.set(index, value);
    if (tensor.get(index) != value || std::abs(value) >= 0x1p53) {
      reject("--value: {} does not fit {}, which is {}; give it in a file with --input",
             values[index], quote(input.name), to_string(input.dtype));
    }
  }
  return tensor;
}

}  // namespace

void merge_runs(std::vector<TensorMap>& all, std::vector<TensorMap> more,
                const std::string& label) {
  if (all.size() <= 1) all.resize(more.size(), all.empty() ? TensorMap() : TensorMap(all.front()));
  if (more.size() == 1) more.resize(all.size(), TensorMap(more.front()));
  if (all.size() != more.size())
    reject("{} has {} iterations, and an earlier file has {}", label, more.size(), all.size());
  for (std::size_t index = 0; index < all.size(); ++index) all[index].merge(more[index]);
}

GivenInputs read_given_inputs(const InputOptions& options, const std::vector<Port>& inputs) {
  Collector collector(inputs);
  for (const InputFile& file : options.files) collector.add_file(file);
  if (!options.runs.empty()) collector.add_runs(options.runs, "the given tensors");
  for (const auto& [name, tensor] : options.tensors)
    collector.add_tensor(name, tensor, "the given tensors");
  for (const auto& [name, values] :
       expand_keys("--value", "input", options.values, names_of(inputs))) {
    collector.add_tensor(name, tensor_of_values(*find_named(inputs, name), values), "--value");
  }
  return collector.finish();
}

}  // namespace trtdyno::data
