#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schema/type.h"

#include "base/text.h"

namespace lechwe {

// StarRocks' functions of text. Positions and lengths count characters, from 1. Nothing is NULL, which is
// also the result when text would grow past the longest VARCHAR.

std::string_view Substring(std::string_view text, int64_t position, int64_t length);
std::string_view Right(std::string_view text, int64_t length);
std::optional<std::string_view> SubstringIndex(std::string_view text, std::string_view delimiter,
                                               int64_t count);
std::string_view SplitPart(std::string_view text, std::string_view delimiter, int64_t part);

// These give 0 for "not found".
int32_t Locate(std::string_view needle, std::string_view text, int64_t from);
// A negative `occurrence` counts from the end.
int64_t PositionOfOccurrence(std::string_view text, std::string_view needle, int64_t occurrence);
int32_t FindInSet(std::string_view item, std::string_view items);

std::optional<std::string> PadLeft(std::string_view text, int64_t length, std::string_view padding);
std::optional<std::string> PadRight(std::string_view text, int64_t length, std::string_view padding);
std::optional<std::string> RepeatText(std::string_view text, int64_t count);
std::string ReverseText(std::string_view text);

// Gives "" for anything but pairs of hexadecimal digits.
std::string BytesFromHex(std::string_view digits);
std::optional<std::string> ConvertBase(std::string_view digits, int64_t from_base, int64_t to_base);

// What CAST reads. Spaces around the value are ignored; "2.7" is no integer.
std::optional<Int128> IntegerFromText(std::string_view text);
std::optional<double> DoubleFromText(std::string_view text);
std::optional<bool> BooleanFromText(std::string_view text);

}  // namespace lechwe
