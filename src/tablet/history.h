#pragma once

#include <span>
#include <vector>

#include "tablet/deletions.h"
#include "tablet/tablet_version.h"

// A stored row never changes: it is born at one time, and may die at a later one. It is alive from its birth
// until just before its death. An update is a death and a birth.

namespace lechwe {

// Stored. Tables' own columns count up from 1.
inline constexpr ColumnId kBirthColumn = 0xffff'ff00;
inline constexpr ColumnId kDeathColumn = 0xffff'ff01;

// Of an UNDO file of births: one column, with a row for each of its segment's.
Schema BirthsSchema();
// Of an UNDO file of dead rows: the table's columns, then birth and death. A key may occur many times.
Schema UndoSchema(const Schema& table);

// When each row of one of the version's segments was born. Empty if all were at its commit time.
Result<std::vector<Timestamp>> ReadBirths(const TabletVersion& version, const SegmentFile& segment);

// The deaths after a time, of the rows of some of the version's segments.
Result<Deaths> ReadDeaths(const TabletVersion& version, std::span<const LiveSegment> segments,
                          Timestamp after);

// The version's segments and then its UNDO files of dead rows, each with the rows that were alive at `time`.
// kInvalid if the version has forgotten that time.
Result<std::vector<LiveSegment>> RowsAt(const TabletVersion& version, Timestamp time);

}  // namespace lechwe
