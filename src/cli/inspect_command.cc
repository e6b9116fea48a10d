#include "cli/inspect_command.h"

#include "api/directory.h"
#include "base/system_environment.h"
#include "cli/output.h"
#include "engine/inspect.h"

namespace lechwe {

Status RunInspect(const std::string& file) {
  if (IsLocation(file)) {
    return Fail(ErrorKind::kUnsupported,
                "Inspecting an object in a bucket is not supported: download it first");
  }
  SystemEnvironment system;
  return PrintOutput(TRY(DescribeFile(system.get(), file)));
}

}  // namespace lechwe
