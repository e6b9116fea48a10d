#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "load/input.h"
#include "text/byte_stream.h"
#include "text/csv_layout.h"
#include "text/options.h"

namespace lechwe {

struct OpenedInput {
  FileFormat format;
  // Unless the format is Parquet, which is then at the input's path:
  std::unique_ptr<ByteStream> text;  // As UTF-8.
  CsvStart start;                    // Holds the first record, and lasts until `text` is read.
};

// Finds an input's format and unwraps it. Where it is a pipe and `rereadable` is set, or it is Parquet that
// cannot be read in place, it is first copied into `scratch_folder`.
Result<OpenedInput> OpenInput(Input& input, const FileOptions& options, bool rereadable,
                              const std::filesystem::path& scratch_folder,
                              const Input::ReadObserver& observer);

}  // namespace lechwe
