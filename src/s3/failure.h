#pragma once

#include <string>

#include "s3/transport.h"

namespace lechwe::s3 {

// Whether the same request may succeed later.
bool IsTransient(const Failure& failure);

// The object is not there, though its bucket is.
bool IsAbsent(const Failure& failure);

// The condition of a write does not hold.
bool IsUnmet(const Failure& failure);

// Another conditional write of the name was under way, and this one did not happen.
bool IsConflict(const Failure& failure);

// The cause, and what to do about it where that is known.
std::string Explain(const Failure& failure, const Access& access);

}  // namespace lechwe::s3
