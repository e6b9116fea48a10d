#pragma once

#include <memory>

#include "base/disk.h"
#include "base/environment.h"
#include "engine/snapshot.h"
#include "sql/files/properties.h"
#include "sql/statements/query_runner.h"

namespace lechwe {

// The folder that an INSERT INTO FILES() adds files to. They are first written in a local draft, so that a
// query that fails shows nobody a part of its rows.
class Destination {
 public:
  // Refuses a place that belongs to a database. `machine` and `queries` outlive the result.
  static Result<std::unique_ptr<Destination>> Open(const FilesLocation& location, const Snapshot& snapshot,
                                                   const Environment& machine, const QueryRunner& queries);
  virtual ~Destination() = default;

  // A folder that exists or can be made, from which Publish can take files.
  virtual Path DraftParent() const = 0;
  // Adds all the files under `draft`, or none. It replaces nothing.
  virtual Status Publish(const Path& draft) = 0;
};

}  // namespace lechwe
