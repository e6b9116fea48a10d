#pragma once

#include <memory>
#include <string>

#include "store/bucket.h"

namespace lechwe {

// A BucketOpener for "s3://bucket" and "s3://bucket/prefix". docs/s3.md lists the settings.
//
// Open makes no request, so it is the first ReadRange that finds an object absent. Only an absent object is
// kNotFound: a missing bucket or a refused key is kIo.
Result<std::unique_ptr<Bucket>> OpenS3Bucket(const std::string& location, const BucketSettings& settings);

}  // namespace lechwe
