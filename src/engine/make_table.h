#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "engine/records.h"

// Between tables as they are stored and as they are used.

namespace lechwe {

std::shared_ptr<const Table> MakeTable(std::string_view database, std::shared_ptr<Folder> folder,
                                       const StoredTable& stored, Timestamp time);

// The same table under another definition. Tablets that `previous` or `other` has too are shared with it, and
// so are their caches and their writes.
std::shared_ptr<const Table> RemakeTable(const Table& previous, const StoredTable& stored, Timestamp time,
                                         const Table* other = nullptr);

StoredTable ToStored(const Table& table);
// With just that partition.
StoredTable ToStored(const Table& table, size_t partition);

}  // namespace lechwe
