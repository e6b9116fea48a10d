#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "base/error.h"
#include "base/id.h"

namespace lechwe {

// The volume that a database is made with: its own directory, or a bucket.
inline constexpr std::string_view kBuiltinVolume = "builtin_storage_volume";
// Stored. The id of the database's directory as a volume.
inline constexpr Id kLocalVolume = 0;

// Where tables keep their files.
struct VolumeDefinition {
  Id id = kLocalVolume;
  std::string name;
  std::string location;  // Such as "s3://bucket/prefix". Empty for the directory.
  std::string comment;
  // "enabled", "vacuum_grace_sec", and the bucket's settings, which begin with "aws.s3.". Names are in lower
  // case. In a snapshot, and wherever it is stored, the value of a secret is kHiddenSecret.
  std::map<std::string, std::string> properties;

  auto Fields(this auto& self) {
    return std::tie(self.id, self.name, self.location, self.comment, self.properties);
  }
};

inline constexpr std::string_view kHiddenSecret = "******";

bool IsSecretProperty(std::string_view name);
bool IsBucketSetting(std::string_view name);

// All but the location and the bucket's settings, which the bucket judges.
Status CheckVolume(const VolumeDefinition& volume);

// These require that the volume has passed that check.

// Whether new tables may be made in it.
bool IsEnabled(const VolumeDefinition& volume);
// How long objects outlive the last checkpoint that names them, for readers that have no server.
int64_t GraceMicros(const VolumeDefinition& volume);

}  // namespace lechwe
