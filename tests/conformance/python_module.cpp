#include <gtest/gtest.h>

#include <cstdlib>

#include "python_driver.hpp"

namespace {

int run_suite(trtdyno::Names words) {
  words.insert(words.begin(), "conformance");
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  testing::InitGoogleTest(&count, arguments.data());
  ::setenv("TRTDYNO_TEST_DRIVER", "python", 1);
  return RUN_ALL_TESTS();
}

}  // namespace

// NOLINTNEXTLINE: nanobind's macro
NB_MODULE(_conformance, module) { trtdyno::python::define_main(module, run_suite); }
