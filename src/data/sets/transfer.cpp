#include "data/sets/transfer.hpp"

#include <curl/curl.h>

#include <array>

#include "core/shared_library.hpp"

namespace trtdyno::data {
namespace {

/// The system's own libcurl, which knows whose certificates this machine trusts. A bundled one
/// would not, and would load a dozen more libraries at every start.
struct CurlApi {
  SharedLibrary library{"libcurl.so.4"};
  CURL* (*init)() = library.get<CURL*()>("curl_easy_init");
  void (*cleanup)(CURL*) = library.get<void(CURL*)>("curl_easy_cleanup");
  CURLcode (*set)(CURL*, CURLoption,
                  ...) = library.get<CURLcode(CURL*, CURLoption, ...)>("curl_easy_setopt");
  CURLcode (*perform)(CURL*) = library.get<CURLcode(CURL*)>("curl_easy_perform");
};

struct Receiver {
  const std::function<void(std::string_view)>& receive;
  const Reporter& reporter;
  std::uint64_t bytes;
  /// Nothing may be thrown through libcurl.
  std::exception_ptr failure;

  static std::size_t on_data(char* data, std::size_t /*one*/, std::size_t size, void* address) {
    Receiver& self = *static_cast<Receiver*>(address);
    try {
      self.receive({data, size});
      return size;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }

  static int on_progress(void* address, curl_off_t /*total*/, curl_off_t done,
                         curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    const Receiver& self = *static_cast<Receiver*>(address);
    const double fraction = static_cast<double>(done) / static_cast<double>(self.bytes);
    self.reporter.progress({.stage = "downloading", .fraction = fraction});
    return self.reporter.cancelled() ? 1 : 0;
  }
};

}  // namespace

std::optional<std::string> transfer(const std::string& url, std::uint64_t bytes,
                                    const std::function<void(std::string_view)>& receive,
                                    const Reporter& reporter) {
  const CurlApi curl;
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl.init(), curl.cleanup);
  const auto set = [&](CURLoption option, auto value) { curl.set(handle.get(), option, value); };
  Receiver receiver{receive, reporter, bytes};
  std::array<char, CURL_ERROR_SIZE> cause{};
  set(CURLOPT_URL, url.c_str());
  // The program curl reads these, and its library does not.
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const std::string file = environment(variable); !file.empty())
      set(CURLOPT_CAINFO, file.c_str());
  }
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 30L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 30L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 60L);
  set(CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(bytes));
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_WRITEFUNCTION, &Receiver::on_data);
  set(CURLOPT_WRITEDATA, &receiver);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, &Receiver::on_progress);
  set(CURLOPT_XFERINFODATA, &receiver);
  const CURLcode status = curl.perform(handle.get());
  if (receiver.failure) std::rethrow_exception(receiver.failure);
  reporter.throw_if_cancelled();
  if (status == CURLE_OK) return std::nullopt;
  return cause.front() != 0 ? cause.data()
                            : fmt::format("libcurl's error {}", static_cast<int>(status));
}

}  // namespace trtdyno::data
