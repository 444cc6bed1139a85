#pragma once

#include "trtdyno/accuracy.hpp"
#include "trtdyno/bench.hpp"
#include "trtdyno/build.hpp"
#include "trtdyno/compare.hpp"
#include "trtdyno/convert.hpp"
#include "trtdyno/engine.hpp"
#include "trtdyno/error.hpp"
#include "trtdyno/model.hpp"
#include "trtdyno/options.hpp"
#include "trtdyno/result.hpp"
#include "trtdyno/tensor.hpp"
