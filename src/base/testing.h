#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>

#include "base/error.h"

namespace lechwe {

// The value of a Result that a test needs to succeed. GoogleTest reports the exception as a failure.
template <class T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

// Matches a Result that failed with this kind, and with `text` in its message.
MATCHER_P2(FailsWith, kind, text, "") {  // NOLINT
  if (arg.has_value()) return false;
  *result_listener << "which says: " << arg.error().message;
  return arg.error().kind == kind && arg.error().message.contains(text);
}

}  // namespace lechwe
