#include "failure.hpp"

#include "core/fail.hpp"

namespace trtdyno::cli {

Failure current_failure(const Names& words) {
  try {
    throw;
  } catch (const MissingArguments& error) {
    if (words.empty()) return {error.what(), kBadInput};
    Names mended{"trtdyno"};
    mended.insert(mended.end(), words.begin(), words.end());
    mended.insert(std::ranges::find(mended, "--"), error.arguments().begin(),
                  error.arguments().end());
    return {fmt::format("{}\nFor example, with your own sizes:\n  {}", error.what(),
                        shell_line(mended)),
            kBadInput};
  } catch (const CheckFailed& error) {
    return {error.what(), kCheckFailed, error.result()};
  } catch (const InputError& error) {
    return {error.what(), kBadInput};
  } catch (const Cancelled& error) {
    return {error.what(), kInterrupted};
  } catch (const std::bad_alloc&) {
    return {"out of memory; use a smaller batch or shape", kBackendFailed};
  } catch (const std::exception& error) {
    return {error.what(), kBackendFailed};
  } catch (...) {
    return {"a library threw an exception of an unknown type", kBackendFailed};
  }
}

}  // namespace trtdyno::cli
