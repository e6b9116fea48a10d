#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "engine.h"

namespace kv {
namespace {

void Check(const rocksdb::Status& status) {
  if (!status.ok()) Abandon("RocksDB: " + status.ToString());
}

// A value is the cells after the key: each number as a varint, each text after its length. A numeric key is
// big-endian, so that keys sort as their numbers do.
class RowCodec {
 public:
  using Cells = decltype(Row::cells);

  explicit RowCodec(const Shape& shape) : shape_(shape) {}

  rocksdb::Slice EncodeKey(const Row& row, int64_t& storage) const {
    if (shape_.has_text_key()) return row.key().text;
    storage = std::byteswap(row.key().number);
    return {reinterpret_cast<const char*>(&storage), sizeof storage};
  }

  Cell DecodeKey(const rocksdb::Slice& key) const {
    if (shape_.has_text_key()) return {.text = key.ToStringView()};
    int64_t number = 0;
    std::memcpy(&number, key.data(), sizeof number);
    return {.number = std::byteswap(number)};
  }

  // Valid until the next call.
  rocksdb::Slice Encode(const Cells& cells) {
    char* end = buffer_.data();
    for (size_t at = 1; at < shape_.columns.size(); ++at) {
      const bool is_text = shape_.columns[at].type == Type::kText;
      uint64_t number = is_text ? cells[at].text.size() : cells[at].number;
      for (; number >= 0x80; number >>= 7) *end++ = static_cast<char>(number | 0x80);
      *end++ = static_cast<char>(number);
      if (is_text) end = std::ranges::copy(cells[at].text, end).out;
    }
    return {buffer_.data(), static_cast<size_t>(end - buffer_.data())};
  }

  // Calls `take(column, cell)` for each column after the key.
  void Decode(const rocksdb::Slice& value, const auto& take) const {
    const char* next = value.data();
    for (size_t at = 1; at < shape_.columns.size(); ++at) {
      uint64_t number = 0;
      for (int shift = 0;; shift += 7) {
        const auto byte = static_cast<uint8_t>(*next++);
        number |= uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) break;
      }
      if (shape_.columns[at].type == Type::kText) {
        take(at, Cell{.text = {next, number}});
        next += number;
      } else {
        take(at, Cell{.number = static_cast<int64_t>(number)});
      }
    }
  }

 private:
  const Shape& shape_;
  std::array<char, sizeof(Row)> buffer_;
};

class RocksDbSession final : public Session {
 public:
  RocksDbSession(rocksdb::DB& db, const Shape& shape) : db_(db), shape_(shape), codec_(shape) {}

  // Writes files of the size that compactions make, which go straight to the last level.
  void Load() override {
    const rocksdb::Options options = db_.GetOptions();
    rocksdb::SstFileWriter writer(rocksdb::EnvOptions(), options, db_.DefaultColumnFamily(),
                                  /*invalidate_page_cache=*/false);
    std::vector<std::string> files;
    shape_.ForEachRow([&](const Row& row) {
      if (files.empty() || writer.FileSize() >= options.target_file_size_base) {
        if (!files.empty()) Check(writer.Finish());
        Check(writer.Open(files.emplace_back(db_.GetName() + "/load-" + std::to_string(files.size()))));
      }
      int64_t storage = 0;
      Check(writer.Put(codec_.EncodeKey(row, storage), codec_.Encode(row.cells)));
    });
    Check(writer.Finish());
    rocksdb::IngestExternalFileOptions moving;
    moving.move_files = true;
    Check(db_.IngestExternalFile(files, moving));
  }

  void Get(const Row& row, Checksum& checksum) override {
    int64_t storage = 0;
    rocksdb::PinnableSlice value(&copied_value_);
    Check(db_.Get(reading_, db_.DefaultColumnFamily(), codec_.EncodeKey(row, storage), &value));
    AddRow(row.key(), value, checksum);
  }

  void MultiGet(std::span<const Row> rows, Checksum& checksum) override {
    EncodeKeys(rows);
    FetchValues();
    for (size_t at = 0; at < rows.size(); ++at) AddRow(rows[at].key(), values_[at], checksum);
  }

  void Scan(const Row& first, Checksum& checksum) override {
    int64_t storage = 0;
    const std::unique_ptr<rocksdb::Iterator> rows(db_.NewIterator(reading_));
    rows->Seek(codec_.EncodeKey(first, storage));
    for (int count = 0; count < kScanRows && rows->Valid(); ++count, rows->Next()) {
      AddRow(codec_.DecodeKey(rows->key()), rows->value(), checksum);
    }
    Check(rows->status());
  }

  // Takes no lock between reading and writing, which a program with several writers would need.
  void Write(Change change, std::span<const Row> rows) override {
    EncodeKeys(rows);
    if (change != Change::kPut) FetchValues();
    batch_.Clear();
    RowCodec::Cells merged;
    // In key order, each row's search of the memtable can start where the last one ended.
    order_.resize(rows.size());
    std::ranges::iota(order_, 0);
    std::ranges::sort(order_, {}, [&](size_t at) { return keys_[at].ToStringView(); });
    for (const size_t at : order_) {
      if (!IsWhole(change)) {
        codec_.Decode(values_[at], [&](size_t column, const Cell& old) {
          merged[column] = Gives(shape_, change, column) ? rows[at].cells[column] : old;
        });
      }
      Check(batch_.Put(keys_[at], codec_.Encode(IsWhole(change) ? rows[at].cells : merged)));
    }
    rocksdb::WriteOptions synced;
    synced.sync = true;
    synced.memtable_insert_hint_per_batch = true;
    Check(db_.Write(synced, &batch_));
  }

 private:
  void AddRow(const Cell& key, const rocksdb::Slice& value, Checksum& checksum) const {
    checksum.Add(shape_.columns[0], key);
    codec_.Decode(value, [&](size_t at, const Cell& cell) { checksum.Add(shape_.columns[at], cell); });
    checksum.EndRow();
  }

  void EncodeKeys(std::span<const Row> rows) {
    key_storage_.resize(rows.size());
    keys_.resize(rows.size());
    for (size_t at = 0; at < rows.size(); ++at) keys_[at] = codec_.EncodeKey(rows[at], key_storage_[at]);
  }

  void FetchValues() {
    for (rocksdb::PinnableSlice& value : values_) value.Reset();
    values_.resize(keys_.size());
    statuses_.resize(keys_.size());
    db_.MultiGet(reading_, db_.DefaultColumnFamily(), keys_.size(), keys_.data(), values_.data(),
                 statuses_.data());
    std::ranges::for_each(statuses_, Check);
  }

  rocksdb::DB& db_;
  const Shape& shape_;
  const rocksdb::ReadOptions reading_;
  RowCodec codec_;
  std::string copied_value_;
  std::vector<int64_t> key_storage_;
  std::vector<rocksdb::Slice> keys_;
  std::vector<rocksdb::PinnableSlice> values_;
  std::vector<rocksdb::Status> statuses_;
  std::vector<size_t> order_;
  rocksdb::WriteBatch batch_;
};

rocksdb::Options TunedOptions(const Setup& setup) {
  // Indexes and filters stay in memory besides the cache, as they do by default.
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::HyperClockCacheOptions(setup.cache_bytes()).MakeSharedCache();
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(/*bits_per_key=*/10));
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;

  rocksdb::Options options;
  options.create_if_missing = true;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kLZ4Compression;
  // The fastest of the sizes that were tried. Many small rows make a skip list slow.
  const bool has_wide_rows = setup.shape.has_text_key();
  options.write_buffer_size = (has_wide_rows ? 64 : 16) << 20;
  options.max_write_buffer_number = setup.write_buffer_bytes() / options.write_buffer_size;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.max_background_jobs = setup.threads;
  options.recycle_log_file_num = 2;  // A sync that need not grow its file is faster.
  options.bytes_per_sync = 1 << 20;
  return options;
}

class RocksDb final : public Engine {
 public:
  explicit RocksDb(const Setup& setup) : shape_(setup.shape) {
    Check(rocksdb::DB::Open(TunedOptions(setup), setup.directory, &db_));
  }

  std::unique_ptr<Session> Connect() override { return std::make_unique<RocksDbSession>(*db_, shape_); }

 private:
  const Shape& shape_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace

std::unique_ptr<Engine> Engine::Open(const Setup& setup) { return std::make_unique<RocksDb>(setup); }

}  // namespace kv
