#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "core/scratch_folder.hpp"
#include "core/text.hpp"
#include "trtdyno/trtdyno.hpp"

namespace trtdyno::test {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

/// The message of the `Kind` of error that `work` throws; a failure if it throws none.
template <class Kind = InputError, class Work>
std::string error_of(Work work) {
  try {
    work();
  } catch (const Kind& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

/// The value of an optional that the test expects to hold one.
template <class Value>
const Value& present(const std::optional<Value>& value) {
  if (!value) throw std::logic_error("an optional value is absent");
  return *value;
}

/// A test with a folder of its own, which also holds the engine cache.
class InScratchFolder : public testing::Test {
 public:
  InScratchFolder();

 protected:
  fs::path path(const std::string& name) const { return folder_.path() / name; }
  fs::path write(const std::string& name, std::string_view content) const;

 private:
  ScratchFolder folder_;
};

/// Keeps what an operation tells its observer.
struct Transcript {
  Names notes;
  Names warnings;
  std::string log;

  Observer observer();
};

/// A file under the data folder beside the checkout, or under TRTDYNO_TEST_DATA.
fs::path shared_data(const std::string& name);

/// The largest difference, as a share of the largest expected magnitude. Infinite for NaN.
double relative_error(const Tensor& actual, const Tensor& expected);

}  // namespace trtdyno::test
