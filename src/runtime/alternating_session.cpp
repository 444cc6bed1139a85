#include "runtime/alternating_session.hpp"

namespace trtdyno::runtime {
namespace {

class AlternatingSession final : public Session {
 public:
  AlternatingSession(std::unique_ptr<Session> session,
                     std::shared_ptr<const std::vector<TensorMap>> inputs)
      : session_(std::move(session)), inputs_(std::move(inputs)) {}

  void set_inputs(const TensorMap& /*inputs*/) override { next_ = 0; }
  void submit() override {
    session_->set_inputs((*inputs_)[next_++ % inputs_->size()]);
    session_->submit();
  }
  Timestamps collect() override { return session_->collect(); }
  bool finished() override { return session_->finished(); }
  TensorMap outputs() override { return session_->outputs(); }
  bool uses_cuda_graph() const override { return session_->uses_cuda_graph(); }
  std::vector<LayerSamples> layer_times() override { return session_->layer_times(); }

 private:
  std::unique_ptr<Session> session_;
  std::shared_ptr<const std::vector<TensorMap>> inputs_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Session> alternating(std::unique_ptr<Session> session,
                                     std::shared_ptr<const std::vector<TensorMap>> inputs) {
  return std::make_unique<AlternatingSession>(std::move(session), std::move(inputs));
}

}  // namespace trtdyno::runtime
