#pragma once

#include <vector>

#include "engine/load.h"
#include "text/records.h"
#include "text/spelling.h"

namespace lechwe {

// Converts records to the table's types and routes them, until the reader is done or the rows fill some tens
// of megabytes. Rows that do not convert, or that the load refuses, go to `bad`. Call it from many threads.
RoutedRows RouteRecords(RecordReader& reader, const Load& load, const Spelling& spelling,
                        std::vector<BadRow>& bad);

}  // namespace lechwe
