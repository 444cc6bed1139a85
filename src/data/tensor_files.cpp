#include "data/tensor_files.hpp"

#include "core/atomic_file.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "data/npy.hpp"
#include "data/npz.hpp"
#include "data/polygraphy_json.hpp"

namespace trtdyno::data {

void check_tensor_file(const fs::path& path, std::size_t tensors, std::size_t iterations) {
  const std::string extension = lowercase(path.extension().string());
  const std::string label = quote(path.string());
  if (extension == ".json") return;
  if (extension != ".npy" && extension != ".npz") {
    reject("cannot tell the format of {}; end its name in .npy, .npz or .json", label);
  }
  if (iterations != 1)
    reject("{} holds one iteration, not {}; use a .json file", label, iterations);
  if (extension == ".npy" && tensors != 1) {
    reject("{} holds one tensor, not {}; use a .npz file", label, tensors);
  }
}

bool is_tensor_file(const fs::path& path) {
  return holds(Names{".npy", ".npz", ".json"}, lowercase(path.extension().string()));
}

std::vector<TensorMap> read_tensor_file(const fs::path& path) {
  const Bytes bytes = map_file(path);
  const std::string label = quote(path.string());
  if (is_npy(bytes.view())) return {{{"", decode_npy(bytes.view(), label)}}};
  std::vector<TensorMap> iterations = is_zip(bytes.view())
                                          ? std::vector{decode_npz(bytes.view(), label)}
                                          : decode_polygraphy(bytes.text(), label);
  for (const TensorMap& tensors : iterations) {
    if (tensors.empty() || keys_of(tensors) != keys_of(iterations.front()))
      reject("{} holds no tensors, or different ones in different iterations; save it again",
             label);
  }
  return iterations;
}

void write_tensor_file(const fs::path& path, const std::vector<TensorMap>& iterations,
                       TensorRole role) {
  check_tensor_file(path, iterations.front().size(), iterations.size());
  const std::string extension = lowercase(path.extension().string());
  if (extension == ".npy") {
    write_atomically(path, encode_npy(iterations.front().begin()->second));
  } else if (extension == ".npz") {
    write_atomically(path, encode_npz(iterations.front()));
  } else if (role == TensorRole::inputs) {
    write_atomically(path, encode_polygraphy_inputs(iterations));
  } else {
    write_atomically(path, encode_polygraphy_outputs(iterations));
  }
}

}  // namespace trtdyno::data
