// Lists for IsAmong, of the words that steer the translation of tokens.
#pragma once

#include <string_view>

namespace lechwe {

// Words that end a clause of a SELECT.
inline constexpr std::string_view kClauseWords =
    " select from where group having qualify window order limit union except intersect minus values ";
// Words that an operand or a table follows, or another such word.
inline constexpr std::string_view kLeadingWords =
    " and or not xor is in between like ilike glob escape to when then else as on using by distinct all join"
    " with recursive lateral collate over offset for ";
inline constexpr std::string_view kJoinWords =
    " join inner cross left right full natural positional asof semi anti ";
// Keywords to DuckDB that StarRocks allows as names.
inline constexpr std::string_view kSoftKeywords =
    " analyse anti any asof asymmetric at authorization binary cast collation columns concurrently"
    " constraint deferrable do end escape fetch foreign freeze generated glob ilike initially isnull"
    " lambda map minus natural notnull offset only overlaps pivot placing positional qualify recursive"
    " references returning semi similar some struct summarize symmetric tablesample unpack unpivot"
    " variadic verbose window xor ";
// Functions whose names DuckDB's parser refuses or rewrites.
inline constexpr std::string_view kVerbatimFunctions =
    " char current_date current_role current_time current_timestamp current_user date if ifnull coalesce"
    " isnull like localtime localtimestamp time timestamp ";
inline constexpr std::string_view kBareFunctions =
    " current_date current_time current_timestamp localtime localtimestamp current_user current_role ";
// Words besides these that may follow a table, and so are not its alias.
inline constexpr std::string_view kTableWords =
    " partition partitions temporary tablet tablets replica sample tablesample pivot unpivot null into "
    "fetch ";

}  // namespace lechwe
