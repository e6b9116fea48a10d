#include "cli/check_command.h"

#include "api/directory.h"
#include "cli/output.h"
#include "engine/check.h"

namespace lechwe {
namespace {

std::string Count(uint64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Status RunCheck(const std::string& directory) {
  const CheckReport report = TRY(CheckDatabase(directory));
  std::string text;
  uint64_t unreferenced = 0;
  for (const ObjectInfo& object : report.unreferenced) {
    text += std::format("Unreferenced: {}, {}\n", object.name, Count(object.size, "byte"));
    unreferenced += object.size;
  }
  for (const std::string& fault : report.faults) text += fault + "\n";
  text += std::format("Checked the {}, {} and {}: {} in {}. Unreferenced: {}.\n",
                      IsLocation(directory) ? "checkpoint" : "log", Count(report.tables, "table"),
                      Count(report.tablets, "tablet"), Count(report.bytes, "byte"),
                      Count(report.objects, "object"), Count(unreferenced, "byte"));
  if (report.faults.empty()) return PrintOutput(text + "No faults.\n");
  TRY(PrintOutput(text));
  return Fail(ErrorKind::kCorrupt, "{} has {}", directory, Count(report.faults.size(), "fault"));
}

}  // namespace lechwe
