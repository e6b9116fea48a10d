#include "engine/views.h"

#include <algorithm>
#include <vector>

namespace lechwe {
namespace {

// Views that read one another in a chain.
constexpr size_t kMaxViewDepth = 32;
// Tables and views that a view mentions, and that those views do in turn. Each mention is planned afresh.
constexpr size_t kMaxViewMentions = 2'000;

class NestingWalk {
 public:
  explicit NestingWalk(const Snapshot& snapshot) : snapshot_(snapshot) {}

  // A name on the path is not looked up: the first may be about to get another query.
  Status Visit(const QualifiedName& name, const ViewDefinition& view) {
    path_.push_back(name);
    if (path_.size() > kMaxViewDepth)
      return Refuse(std::format("nests more than {} views deep", kMaxViewDepth));
    for (const QualifiedName& read : view.reads) {
      if (++mentions_ > kMaxViewMentions) {
        return Refuse(
            std::format("reads more than {} tables and views, counting each mention", kMaxViewMentions));
      }
      if (std::ranges::contains(path_, read)) return Refuse("reads in a circle: " + PathTo(read));
      if (const auto inner = FindView(snapshot_, read)) TRY(Visit(read, **inner));
    }
    path_.pop_back();
    return {};
  }

 private:
  std::unexpected<Error> Refuse(std::string_view fault) const {
    return Fail(ErrorKind::kInvalid, "View '{}' {}", path_.front().name, fault);
  }

  std::string PathTo(const QualifiedName& last) const {
    std::string text;
    for (const QualifiedName& step : path_) text += step.name + " -> ";
    return text + last.name;
  }

  const Snapshot& snapshot_;
  std::vector<QualifiedName> path_;
  size_t mentions_ = 0;
};

}  // namespace

Result<const ViewDefinition*> FindView(const Snapshot& snapshot, const QualifiedName& name) {
  const DatabaseEntry* database = TRY(snapshot.FindDatabase(name.database));
  if (const auto found = database->views.find(name.name); found != database->views.end()) {
    return found->second.get();
  }
  if (database->tables.contains(name.name)) {
    return Fail(ErrorKind::kInvalid, "'{}.{}' is a table, and not a view", name.database, name.name);
  }
  return Fail(ErrorKind::kNotFound, "Unknown view '{}.{}'", name.database, name.name);
}

Status CheckNesting(const Snapshot& snapshot, const std::string& database, const ViewDefinition& view) {
  return NestingWalk(snapshot).Visit({database, view.name}, view);
}

}  // namespace lechwe
