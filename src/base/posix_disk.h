#pragma once

#include <memory>

#include "base/disk.h"

namespace lechwe {

// The machine's own file system. List reports a symbolic link as a file, so RemoveTree stays in its tree.
std::unique_ptr<Disk> MakePosixDisk();

}  // namespace lechwe
