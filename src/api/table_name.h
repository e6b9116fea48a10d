#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "api/handle.h"
#include "api/heading.h"
#include "engine/database.h"

namespace lechwe::api {

// What the copies of a public Table share. Thread-safe.
struct TableName {
  TableName(std::shared_ptr<Handle> handle, std::string_view database, std::string_view table)
      : handle(std::move(handle)), database(database), table(table) {}

  // Release it before the call ends, or give it to a Source.
  Result<std::shared_ptr<const Table>> Pin(const Handle::Call& call,
                                           std::optional<v1::Timestamp> as_of = {}) const {
    return as_of ? call.database().TableAsOf(database, table, as_of->ticks)
                 : call.database().PinTable(database, table);
  }

  // The latest is kept.
  std::shared_ptr<const TableHeading> HeadingOf(const Table& pinned) const {
    const std::scoped_lock lock(mutex_);
    const std::shared_ptr<const RowLayout>& layout = pinned.shape().layout;
    if (!heading_ || heading_->layout != layout) heading_ = std::make_shared<const TableHeading>(layout);
    return heading_;
  }

  const std::shared_ptr<Handle> handle;
  const std::string database;
  const std::string table;

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const TableHeading> heading_;
};

}  // namespace lechwe::api
