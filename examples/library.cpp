// Loads a model once, measures it, and runs it: example_library MODEL

#include <trtdyno/trtdyno.hpp>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example_library MODEL\n";
    return 2;
  }
  try {
    const auto engine = trtdyno::Engine::load(trtdyno::Model::from_file(argv[1]));

    const trtdyno::Result result =
        trtdyno::bench(engine, {}, {.max_time = std::chrono::seconds(1)});
    std::cout << trtdyno::to_text(result);

    trtdyno::TensorMap zeros;
    for (const trtdyno::TensorInfo& input : result.inputs)
      zeros.emplace(input.name, trtdyno::Tensor(input.dtype, input.shape));
    for (const auto& [name, output] : trtdyno::Inferencer(engine).run(zeros)) {
      std::cout << name << " has " << output.size() << " elements\n";
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
