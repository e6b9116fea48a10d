#pragma once

#include <string>
#include <string_view>

#include "s3/transport.h"
#include "store/bucket.h"

namespace lechwe::s3 {

struct Location {
  std::string bucket;
  std::string prefix;  // Empty, or it ends in '/'.

  std::string Url(std::string_view key) const { return "s3://" + bucket + "/" + std::string(key); }
};

Result<Location> ParseLocation(std::string_view text);

// The SDK and curl drop the parts of a path that are empty, "." or "..", and would reach another object.
bool WouldBeShortened(std::string_view key);

// What the settings leave open comes from the AWS_* variables. Errors quote no value, which could be a
// secret.
Result<Access> ResolveAccess(const BucketSettings& settings);

}  // namespace lechwe::s3
