#pragma once

#include "worker/executor.hpp"
#include "worker/frames.hpp"

// The contents of the messages. Decoding throws InputError or the JSON library's exceptions.
namespace trtdyno::worker {

/// A request, with its models as paths on the worker's machine.
struct RemoteRequest {
  /// Its name is a key of the protocol.
  Parameters order;
  Names models;
  /// To write first, by their paths under the worker's store.
  std::map<std::string, Bytes> files;
  /// The store's folders to keep. The others are removed.
  Names keep;
};

/// The message borrows the tensors' memory, so the argument must outlive it.
Message encode(const RemoteRequest& remote);
Message encode(const Reply& reply);
Message encode(RemoteRequest&&) = delete;
Message encode(Reply&&) = delete;
RemoteRequest decode_request(const Message& message);
worker::Reply decode_reply(const Message& message);

/// Sends what it hears as messages.
Observer observer_for(const std::function<void(Message)>& send, std::function<bool()> cancelled);
/// Returns false for a message of another kind.
bool pass_on(const Json& message, const Reporter& reporter);

}  // namespace trtdyno::worker
