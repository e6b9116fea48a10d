#pragma once

#include <string_view>

#include "base/error.h"
#include "engine/database.h"
#include "sql/statements/listing.h"

// The rows of the SHOW and DESC statements on storage.
namespace lechwe {

Listing ListVolumes(const Snapshot& snapshot);
Result<Listing> DescribeVolume(const Snapshot& snapshot, std::string_view name);
// Of one database, or of all if `only` is empty.
Result<Listing> ListUsage(Database& database, std::string_view only);
Listing ListRequests(const Database& database);
Listing ListRecoverable(const Snapshot& snapshot);

}  // namespace lechwe
