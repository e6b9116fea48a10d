#include "sql/files/parquet_layout.h"

#include <algorithm>

namespace lechwe {
namespace {

// The ids in parquet.thrift.
constexpr int64_t kRowGroups = 4;            // Of FileMetaData.
constexpr int64_t kColumns = 1;              // Of RowGroup.
constexpr int64_t kMetaData = 3;             // Of ColumnChunk.
constexpr int64_t kTotalCompressedSize = 7;  // These three are of ColumnMetaData.
constexpr int64_t kDataPageOffset = 9;
constexpr int64_t kDictionaryPageOffset = 11;

// Walks Thrift's compact protocol. After a fault it reads zeros, which end every struct.
class Thrift {
 public:
  enum Kind : uint8_t {
    kStop,
    kTrue,
    kFalse,
    kByte,
    kI16,
    kI32,
    kI64,
    kDouble,
    kBinary,
    kList,
    kSet,
    kMap,
    kStruct
  };

  explicit Thrift(std::string_view bytes) : rest_(bytes) {}

  bool failed() const { return failed_; }

  int64_t Integer() {
    const uint64_t zigzag = Varint();
    return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }

  // `take(id, kind)` reads a field's value, or returns false to have it skipped.
  void Struct(auto take) {
    uint64_t id = 0;
    for (uint8_t head = Byte(); head != 0; head = Byte()) {
      id = head >> 4 == 0 ? Integer() : id + (head >> 4);
      const auto kind = static_cast<Kind>(head & 15);
      if (kind != kTrue && kind != kFalse && !take(static_cast<int64_t>(id), kind)) Skip(kind);
    }
  }

  // `take(kind)` reads one element.
  void List(auto take) {
    const uint8_t head = Byte();
    for (uint64_t left = head >> 4 == 15 ? Varint() : head >> 4; left > 0 && !failed_; --left) {
      take(static_cast<Kind>(head & 15));
    }
  }

  // Calls `take()` for each struct in the list that is the field `wanted` of a struct.
  void EachIn(int64_t wanted, auto take) {
    Struct([&](int64_t id, Kind kind) {
      if (id != wanted || kind != kList) return false;
      List([&](Kind /*element*/) { take(); });
      return true;
    });
  }

 private:
  void Drop(uint64_t count) {
    failed_ |= count > rest_.size();
    rest_.remove_prefix(failed_ ? rest_.size() : count);
  }

  uint8_t Byte() {
    const uint8_t byte = rest_.empty() ? 0 : rest_.front();
    Drop(1);
    return byte;
  }

  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Byte();
      value |= uint64_t{byte & 127U} << shift;
      if (byte < 128) break;
    }
    return value;
  }

  void Skip(Kind kind) {
    constexpr int kDeepest = 32;
    if (kind == kStop || kind == kMap || kind > kStruct || depth_ == kDeepest) return Drop(UINT64_MAX);
    ++depth_;
    if (kind <= kByte) Drop(1);
    if (kind >= kI16 && kind <= kI64) Varint();
    if (kind == kDouble) Drop(sizeof(double));
    if (kind == kBinary) Drop(Varint());
    if (kind == kList || kind == kSet) List([&](Kind element) { Skip(element); });
    if (kind == kStruct) Struct([](int64_t /*id*/, Kind /*kind*/) { return false; });
    --depth_;
  }

  std::string_view rest_;
  int depth_ = 0;
  bool failed_ = false;
};

ByteRange ReadColumnMetaData(Thrift& thrift) {
  constexpr int64_t kFirstPage = 4;  // Some writers give a smaller offset to say that there is no such page.
  int64_t begin = INT64_MAX;
  int64_t size = 0;
  thrift.Struct([&](int64_t id, Thrift::Kind kind) {
    if (kind != Thrift::kI64) return false;
    const int64_t value = thrift.Integer();
    if (id == kTotalCompressedSize) size = std::max<int64_t>(value, 0);
    if ((id == kDataPageOffset || id == kDictionaryPageOffset) && value >= kFirstPage)
      begin = std::min(begin, value);
    return true;
  });
  if (begin == INT64_MAX) return {};
  return {static_cast<uint64_t>(begin), static_cast<uint64_t>(begin) + size};
}

}  // namespace

ParquetLayout SkimParquetFooter(std::string_view footer) {
  Thrift thrift(footer);
  ParquetLayout layout;
  thrift.EachIn(kRowGroups, [&] {
    std::vector<ByteRange>& group = layout.emplace_back();
    thrift.EachIn(kColumns, [&] {
      ByteRange& chunk = group.emplace_back();
      thrift.Struct([&](int64_t id, Thrift::Kind kind) {
        if (id != kMetaData || kind != Thrift::kStruct) return false;
        chunk = ReadColumnMetaData(thrift);
        return true;
      });
    });
  });
  return thrift.failed() ? ParquetLayout() : layout;
}

}  // namespace lechwe
