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

// HTTP clients resolve "." and "..", so a key with such a part would reach another object.
bool HasDotPart(std::string_view key);

// What the settings leave open comes from the AWS_* variables. Errors quote no value, which could be a secret.
Result<Access> ResolveAccess(const BucketSettings& settings);

}  // namespace lechwe::s3
