#include "data/given_inputs.hpp"

#include "core/dtype.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/names.hpp"
#include "data/npy.hpp"
#include "data/npz.hpp"
#include "data/polygraphy_json.hpp"

namespace trtdyno::data {
namespace {

class Collector {
 public:
  explicit Collector(const std::vector<Port>& inputs) : names_(names_of(inputs)) {}

  void add_file(const InputFile& file) {
    const Bytes bytes = map_file(file.path);
    const std::string label = quote(file.path.string());
    const std::string extension = lowercase(file.path.extension().string());
    if (is_npy(bytes.view()) || extension == ".npy") {
      add_tensor(only_name(file), decode_npy(bytes.view(), label), label);
    } else if (is_zip(bytes.view()) || extension == ".npz") {
      add_sets(file, {decode_npz(bytes.view(), label)}, label);
    } else if (extension == ".json") {
      add_sets(file, decode_polygraphy(bytes.text(), label), label);
    } else {
      claim(only_name(file), label);
      given_.raw[only_name(file)] = bytes;
    }
  }

  void add_tensor(const std::string& name, const Tensor& tensor, const std::string& source) {
    claim(name, source);
    for (TensorMap& iteration : given_.iterations) iteration.emplace(name, tensor);
  }

  GivenInputs finish() { return std::move(given_); }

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

  /// With a name, a file gives its tensor of that name, or else its only one.
  static void keep_one(TensorMap& tensors, const std::string& name, const std::string& label) {
    const auto found = tensors.size() == 1 ? tensors.begin() : tensors.find(name);
    if (found == tensors.end()) reject_unknown(label, "array", name, keys_of(tensors));
    Tensor kept = std::move(found->second);
    tensors.clear();
    tensors.emplace(name, std::move(kept));
  }

  void add_sets(const InputFile& file, std::vector<TensorMap> sets, const std::string& label) {
    for (TensorMap& tensors : sets) {
      const bool unnamed = tensors.size() == 1 && tensors.contains("arr_0");
      if (!file.name.empty() || unnamed) keep_one(tensors, only_name(file), label);
      if (keys_of(tensors) != keys_of(sets.front())) {
        reject("{} holds different tensors in different iterations", label);
      }
    }
    for (const std::string& name : keys_of(sets.front())) claim(name, label);
    std::vector<TensorMap>& all = given_.iterations;
    if (all.size() == 1) all.resize(sets.size(), TensorMap(all.front()));
    if (sets.size() == 1) sets.resize(all.size(), TensorMap(sets.front()));
    if (all.size() != sets.size()) {
      reject("{} has {} iterations, and an earlier file has {}", label, sets.size(), all.size());
    }
    for (std::size_t index = 0; index < all.size(); ++index) all[index].merge(sets[index]);
  }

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

GivenInputs read_given_inputs(const InputOptions& options, const std::vector<Port>& inputs) {
  Collector collector(inputs);
  for (const InputFile& file : options.files) collector.add_file(file);
  for (const auto& [name, tensor] : options.tensors)
    collector.add_tensor(name, tensor, "the given tensors");
  for (const auto& [name, values] :
       expand_keys("--value", "input", options.values, names_of(inputs))) {
    collector.add_tensor(name, tensor_of_values(*find_named(inputs, name), values), "--value");
  }
  return collector.finish();
}

}  // namespace trtdyno::data
