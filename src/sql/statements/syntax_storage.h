#pragma once

#include <map>
#include <optional>
#include <string>

#include "catalog/volume_definition.h"

// The statements on storage volumes, as the parser leaves them. Their properties may hold secrets.
namespace lechwe::syntax {

struct CreateVolume {
  VolumeDefinition volume;
  bool if_not_exists = false;
  bool forces_takeover = false;
};

struct AlterVolume {
  std::string name;
  bool if_exists = false;
  std::map<std::string, std::string> properties;
  std::optional<std::string> comment;
};

struct DropVolume {
  std::string name;
  bool if_exists = false;
};

struct SetDefaultVolume {
  std::string name;
};

}  // namespace lechwe::syntax
