#pragma once

#include "data/images/image.hpp"

namespace trtdyno::tasks {

/// What equal images get, so that a mean stays finite.
inline constexpr double kMostPsnr = 100;
inline constexpr int kSsimWindow = 7;

/// Both take whole images of one size, and their first `channels`.
double psnr(const data::Image& a, const data::Image& b, std::size_t channels);
/// Wang et al.'s, with a uniform window and the sample covariance, as scikit-image has by default.
/// Each side needs as many pixels as the window.
double ssim(const data::Image& a, const data::Image& b, std::size_t channels);

}  // namespace trtdyno::tasks
