#pragma once

#include "schema/column.h"
#include "schema/type.h"
#include "schema/value.h"

// Changes of a column's type that lose nothing and keep the values' order, so that no file is rewritten.

namespace lechwe {

// True for equal types, and transitive: a file may be several changes behind.
bool CanWiden(const Type& from, const Type& to);

// Whether a value of either type has the same bytes in the other, as when a VARCHAR grows.
bool IsStoredAlike(const Type& from, const Type& to);

// The rest require CanWiden(from, to). NULL stays NULL.
Value WidenValue(const Type& from, const Type& to, const Value& value);
Column WidenColumn(const Type& from, const Type& to, const Column& column);
// What an integer layout's values are multiplied by.
Int128 WideningFactor(const Type& from, const Type& to);
// Whether both are integer layouts, and each value stays the same integer.
bool KeepsNumbers(const Type& from, const Type& to);

}  // namespace lechwe
