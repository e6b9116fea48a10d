// Lechwe's C++ library. It needs C++20. docs/cpp.md is its manual.
#pragma once

#include "lechwe/database.h"
#include "lechwe/error.h"
#include "lechwe/rows.h"
#include "lechwe/scan.h"
#include "lechwe/table.h"
#include "lechwe/value.h"
#include "lechwe/write.h"
