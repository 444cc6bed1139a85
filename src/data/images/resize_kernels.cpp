#include "data/images/resize_kernels.hpp"

#include <algorithm>
#include <array>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace trtdyno::data {
namespace {

constexpr std::int32_t kHalf = 1U << unsigned{kWeightBits - 1};

/// `Lanes` neighbouring bytes, each blended with those that lie `step` bytes on.
template <std::size_t Lanes>
void blend(const std::uint8_t* bytes, std::size_t step, std::span<const std::int32_t> weights,
           std::uint8_t* out) {
  std::array<std::int32_t, Lanes> sums{};
  for (const std::int32_t weight : weights) {
    for (std::size_t lane = 0; lane < Lanes; ++lane) sums[lane] += bytes[lane] * weight;
    bytes += step;
  }
  for (std::size_t lane = 0; lane < Lanes; ++lane)
    out[lane] = static_cast<std::uint8_t>(std::clamp((sums[lane] + kHalf) / (2 * kHalf), 0, 255));
}

const std::uint8_t* first_tap(const std::uint8_t* row, const Taps& taps, std::size_t pixel) {
  return row + static_cast<std::size_t>(taps.starts[pixel]) * kPixelBytes;
}

void across(const std::uint8_t* row, const Taps& taps, std::uint8_t* out) {
  for (std::size_t pixel = 0; pixel < taps.starts.size(); ++pixel) {
    blend<kPixelBytes>(first_tap(row, taps, pixel), kPixelBytes,
                       {&taps.weights[pixel * taps.width], taps.width}, out + pixel * kPixelBytes);
  }
}

void down_from(std::size_t at, const std::uint8_t* rows, std::size_t stride,
               std::span<const std::int32_t> weights, std::span<std::uint8_t> out) {
  constexpr std::size_t kLanes = 16;
  for (; at + kLanes <= out.size(); at += kLanes)
    blend<kLanes>(rows + at, stride, weights, &out[at]);
  for (; at < out.size(); at += kPixelBytes)
    blend<kPixelBytes>(rows + at, stride, weights, &out[at]);
}

void down(const std::uint8_t* rows, std::size_t stride, std::span<const std::int32_t> weights,
          std::span<std::uint8_t> out) {
  down_from(0, rows, stride, weights, out);
}

#ifdef __x86_64__

/// Adds two pixels, each times its weights, to `sums`.
[[gnu::target("avx2")]] __m256i add_pair(__m256i sums, const std::uint8_t* pair, __m256i weights) {
  const __m256i values =
      _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(pair)));
  return _mm256_add_epi32(sums, _mm256_mullo_epi32(values, weights));
}

/// `Width` is that of the taps, or 0 for any.
template <std::size_t Width>
[[gnu::target("avx2")]] void across_in_pairs(const std::uint8_t* row, const Taps& taps,
                                             std::uint8_t* out) {
  const __m256i spread = _mm256_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1);
  const std::size_t width = Width > 0 ? Width : taps.width;
  const std::int32_t* weights = taps.weights.data();
  for (const int start : taps.starts) {
    const std::uint8_t* const pixels = row + static_cast<std::size_t>(start) * kPixelBytes;
    __m256i sums = _mm256_set1_epi32(kHalf / 2);

#pragma GCC unroll 3
    for (std::size_t tap = 0; tap < width; tap += 2) {
      const __m128i two = tap + 1 < width
                              ? _mm_loadl_epi64(reinterpret_cast<const __m128i*>(weights + tap))
                              : _mm_cvtsi32_si128(weights[tap]);
      sums = add_pair(sums, pixels + tap * kPixelBytes,
                      _mm256_permutevar8x32_epi32(_mm256_castsi128_si256(two), spread));
    }
    const __m128i sum =
        _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    const __m128i words = _mm_packs_epi32(_mm_srai_epi32(sum, kWeightBits), sum);
    _mm_storeu_si32(out, _mm_packus_epi16(words, words));
    out += kPixelBytes;
    weights += width;
  }
}

void across_avx2(const std::uint8_t* row, const Taps& taps, std::uint8_t* out) {
  constexpr std::array kByWidth{across_in_pairs<0>, across_in_pairs<1>, across_in_pairs<2>,
                                across_in_pairs<3>, across_in_pairs<4>, across_in_pairs<5>,
                                across_in_pairs<6>};
  kByWidth.at(taps.width < kByWidth.size() ? taps.width : 0)(row, taps, out);
}

[[gnu::target("avx2")]] void down_avx2(const std::uint8_t* rows, std::size_t stride,
                                       std::span<const std::int32_t> weights,
                                       std::span<std::uint8_t> out) {
  std::size_t at = 0;
  for (; at + 16 <= out.size(); at += 16) {
    __m256i low = _mm256_set1_epi32(kHalf);
    __m256i high = low;
    const std::uint8_t* row = rows + at;
    for (const std::int32_t weight : weights) {
      low = add_pair(low, row, _mm256_set1_epi32(weight));
      high = add_pair(high, row + 8, _mm256_set1_epi32(weight));
      row += stride;
    }
    // Packing works within each half of a register, so the quarters are put back in order.
    const __m256i words =
        _mm256_permute4x64_epi64(_mm256_packs_epi32(_mm256_srai_epi32(low, kWeightBits),
                                                    _mm256_srai_epi32(high, kWeightBits)),
                                 0b11'01'10'00);
    _mm_storeu_si128(
        reinterpret_cast<__m128i*>(&out[at]),
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
  }
  down_from(at, rows, stride, weights, out);
}

#endif

}  // namespace

ResizeKernels portable_kernels() { return {across, down}; }

ResizeKernels best_kernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return {across_avx2, down_avx2};
#endif
  return portable_kernels();
}

}  // namespace trtdyno::data
