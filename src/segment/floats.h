#pragma once

#include <span>

#include "segment/block.h"
#include "segment/selection.h"

// Blocks of float or double, kept bit for bit.

namespace lechwe {

// Numbers that were written as decimals are stored as integers and a power of ten, with the few that are not
// listed apart (ALP: Afroozeh, Kuffo and Boncz, 2023). Others are stored as their bits.
template <class T>
void EncodeFloats(std::span<const T> values, Buffer& out);

// One value of a kAlp block that is not listed apart.
double FromAlpDigits(int64_t digits, size_t exponent);

// Requires: the picks ascend.
template <class T>
void ReadFloats(Block block, const Picks& picks, T* out);

}  // namespace lechwe
