#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"
#include "load/descriptor.h"

namespace lechwe {

// Where rejected rows go: for each, the place and reason, a tab, and the row as its file had it.
class BadRowFile {
 public:
  // Refuses a file that holds anything, which may be the only copy of an earlier load's bad rows.
  static Result<std::unique_ptr<BadRowFile>> Create(const std::filesystem::path& path);

  BadRowFile(std::filesystem::path path, Descriptor file, bool regular);
  // Empties the file again, unless Keep was called: a load that failed has set nothing aside.
  ~BadRowFile();

  Status Add(std::string_view file_name, std::string_view message, std::string_view row);
  uint64_t rows() const { return rows_; }

  // Makes the rows durable. Call it before the other rows are committed.
  Status Sync();
  void Keep() { keep_ = true; }

 private:
  Status Flush();

  std::filesystem::path path_;
  Descriptor file_;
  bool regular_;
  std::string unwritten_;
  uint64_t rows_ = 0;
  bool keep_ = false;
};

}  // namespace lechwe
