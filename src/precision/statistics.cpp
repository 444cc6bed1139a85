#include "precision/statistics.hpp"

#include <cmath>

#include "core/cast.hpp"

namespace trtdyno::precision {

void Observed::add(const Tensor& tensor) {
  shape = tensor.shape();
  const bool has_channels = shape.size() > 2 && tensor.size() > 0;
  count = tensor.size();
  channel_peaks.resize(has_channels ? static_cast<std::size_t>(shape[1]) : 1);
  const std::size_t plane =
      has_channels ? tensor.size() / static_cast<std::size_t>(shape[0] * shape[1]) : tensor.size();
  for (std::size_t index = 0; index * plane < tensor.size(); ++index) {
    float& own = channel_peaks[index % channel_peaks.size()];
    own = std::max(own, peak_of(floats_in(tensor).subspan(index * plane, plane)));
    peak = std::max<double>(peak, own);
  }
}

}  // namespace trtdyno::precision
