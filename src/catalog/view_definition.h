#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "base/error.h"

namespace lechwe {

struct ViewColumn {
  std::string name;
  std::string comment;
  std::string source;  // Its name in the query's result, where a `*` may come to give other columns too.

  auto Fields(this auto& self) { return std::tie(self.name, self.comment, self.source); }
};

// A table or a view.
struct QualifiedName {
  std::string database;
  std::string name;

  bool operator==(const QualifiedName&) const = default;
  auto Fields(this auto& self) { return std::tie(self.database, self.name); }
};

// A query with a name. It is kept as text, and means what that text means whenever the view is read.
struct ViewDefinition {
  std::string name;
  std::string comment;
  std::vector<ViewColumn> columns;
  std::string query;                 // It names the database of each table.
  std::vector<QualifiedName> reads;  // One for each mention in the query.

  auto Fields(this auto& self) {
    return std::tie(self.name, self.comment, self.columns, self.query, self.reads);
  }
};

// All but the query's meaning, which only the SQL layer knows.
Status CheckView(const ViewDefinition& view);

}  // namespace lechwe
