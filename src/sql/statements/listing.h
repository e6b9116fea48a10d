#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/statements/result_sink.h"

namespace lechwe {

// A small result, held whole. As a sink, it keeps what it is given.
class Listing : public ResultSink {
 public:
  Status Begin(std::span<const ResultColumn> given) override;
  Status Write(const RowBatch& batch) override;

  Status SendTo(ResultSink& sink) const;

  std::vector<ResultColumn> columns;
  std::vector<std::vector<Value>> rows;
};

// As StarRocks prints sizes: 0B, 512B, 1.5KB, 2GB.
std::string FormatSize(double size);

}  // namespace lechwe
