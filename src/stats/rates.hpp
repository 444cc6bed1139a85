#pragma once

#include <cstddef>

#include "trtdyno/result/interval.hpp"

// 95% intervals for rates. `count` is never zero.
namespace trtdyno::stats {

/// Wilson's score interval.
Interval rate_interval(std::size_t successes, std::size_t count);

/// For the difference of two rates on the same samples, from those on which the two disagree:
/// `gained` by the second, and `lost`. This is Tango's score interval, which still has a width when
/// they never disagree.
Interval paired_difference_interval(std::size_t gained, std::size_t lost, std::size_t count);

}  // namespace trtdyno::stats
