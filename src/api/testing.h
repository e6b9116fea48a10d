#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "lechwe/lechwe.h"

// The library's tests see what users see: the public headers and a real directory.
namespace lechwe::v1 {

using Lines = std::vector<std::string>;

// "7,Ada,NULL".
inline std::string Text(const Row& row) {
  std::string text;
  for (size_t column = 0; column < row.size(); ++column) {
    text += (column == 0 ? "" : ",") + row[column].ToString();
  }
  return text;
}

inline std::string Text(const std::optional<Row>& row) { return row ? Text(*row) : "none"; }

inline Lines Read(Rows rows) {
  Lines lines;
  for (const Row& row : rows) lines.push_back(Text(row));
  return lines;
}

inline Lines ReadAll(const Table& table) { return Read(table.Scan({.ordered = true})); }

inline void ExpectError(ErrorKind kind, const std::string& text, const auto& call) {
  try {
    call();
    ADD_FAILURE() << "Nothing was thrown";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind) << error.what();
    EXPECT_THAT(error.what(), testing::HasSubstr(text));
  }
}

// The expression throws an Error of this kind, with the text in its message.
#define EXPECT_ERROR(kind, text, ...)                                 \
  do {                                                                \
    SCOPED_TRACE(#__VA_ARGS__);                                       \
    ExpectError(ErrorKind::kind, text, [&] { (void)(__VA_ARGS__); }); \
  } while (false)

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "lechwe-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("Cannot make " + name);
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

class LibraryTest : public testing::Test {
 protected:
  // `definition` is what follows the name in CREATE TABLE.
  Table Create(const std::string& definition, const std::string& name = "t") {
    db_.Sql("CREATE TABLE " + name + " " + definition);
    return db_.OpenTable(name);
  }
  Lines Query(std::string_view text, const Values& parameters = {}) {
    return Read(db_.Sql(text, parameters));
  }
  void Reopen() {
    db_.Close();
    db_ = Database::Open(folder_.path());
  }

  TemporaryFolder folder_;
  Database db_ = Database::Open(folder_.path());
};

}  // namespace lechwe::v1
