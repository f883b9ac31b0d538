#pragma once

#include "warpfold/Runtime/Error.h"

#include <gtest/gtest.h>

namespace warpfold {

/// The message of the `Error` that `work` throws.
template <typename Work>
std::string errorOf(Work work) {
  try {
    work();
  } catch (const Error &error) {
    return error.what();
  }
  return "no error";
}

} // namespace warpfold

#define EXPECT_ERROR(statement, text)                                                              \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, ::warpfold::errorOf([&] { statement; }))
