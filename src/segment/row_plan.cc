#include "segment/row_plan.h"

#include "segment/floats.h"
#include "segment/fsst.h"

namespace lechwe {
namespace {

// So many columns are read together. Each takes up to two evaluations at a time.
constexpr size_t kGroupColumns = 32;

}  // namespace

Result<RowPlan> RowPlan::Make(PieceReader& reader, std::span<const StoredColumn* const> columns,
                              size_t page) {
  RowPlan plan;
  plan.columns_ = columns;
  plan.page_ = page;
  plan.cells_.reserve(columns.size());
  for (const StoredColumn* column : columns) plan.cells_.push_back(TRY(plan.PlanCell(reader, *column)));
  plan.terms_.shrink_to_fit();
  return plan;
}

Result<RowPlan::Formula> RowPlan::AddIntegers(FormulaWriter& writer, const BlockPlace& block) {
  const size_t first = terms_.size();
  TRY(writer.AddIntegers(block));
  return Formula(first, terms_.size());
}

Result<RowPlan::Cell> RowPlan::PlanCell(PieceReader& reader, const StoredColumn& column) {
  const PageRef& page = column.pages[page_];
  const Layout layout = column.type.layout();
  if (!page.zone.has_values()) return Cell{Form::kNull};
  if (layout == Layout::kInt128 || column.narrow_type || (column.is_absent && !IsIntegerLayout(layout))) {
    return Cell{Form::kOther};
  }
  Cell cell{.form = Form::kBits, .chunk = column.is_absent ? 0 : column.chunks[page.chunk].number};
  FormulaWriter writer(reader, cell.chunk, terms_);
  const auto last_term = [this] { return Formula(terms_.size() - 1, terms_.size()); };
  if (column.is_absent) {
    writer.AddLinear(ValueAs<int64_t>(page.zone.min), 0);
    cell.value = last_term();
    return cell;
  }
  uint32_t offset = page.offset;
  if (page.zone.nulls > 0) {
    writer.AddBitmap(offset);
    cell.presence = last_term();
    offset += 8 * WordsFor(reader.segment().footer().RowsIn(page_));
  }
  BlockPlace block = TRY(writer.BlockAt(offset));
  if (layout == Layout::kBytes) {
    TRY(PlanStrings(writer, block, cell));
    return cell;
  }
  if (IsFloatLayout(layout)) {
    const BlockPlace integers = TRY(writer.BlockAt(block.body()));
    const bool has_exceptions = integers.end() != block.end();
    if (has_exceptions) return Cell{Form::kOther};
    if (block.header.encoding == Encoding::kAlp) cell.form = Form::kAlp;
    cell.parameter = block.header.parameter;
    block = integers;
  }
  cell.value = TRY(AddIntegers(writer, block));
  return cell;
}

Status RowPlan::PlanStrings(FormulaWriter& writer, BlockPlace block, Cell& cell) {
  if (block.header.encoding == Encoding::kDictionary) {
    block = TRY(writer.BlockAt(block.body()));
    cell.value = TRY(AddIntegers(writer, TRY(writer.BlockAt(block.end()))));
  }
  if (block.header.encoding == Encoding::kZstd) {
    cell = {Form::kOther};
    return {};
  }
  const BlockPlace offsets = TRY(writer.BlockAt(block.body()));
  cell.form = block.header.encoding == Encoding::kFsst ? Form::kFsst : Form::kPlain;
  cell.parameter = block.header.parameter;
  cell.string_offsets = TRY(AddIntegers(writer, offsets));
  cell.strings = offsets.end();
  return {};
}

// Reads a group of columns in three passes: numbers, strings' offsets, strings' bytes. Each pass asks memory
// for all that it needs before it waits for any.
class RowPlan::RowReading {
 public:
  RowReading(const RowPlan& plan, PieceReader& reader, uint32_t slot, const RowLayout& layout, Buffer& out)
      : plan_(plan), reader_(reader), slot_(slot), slots_(layout.slots()), out_(out), start_(out.size()) {
    out.AppendZeros(layout.fixed_size());
  }

  Status ReadGroup(size_t first, size_t end) {
    if (!ReadNumbers(first, end) || !LocateStrings()) return reader_.Failure();
    for (const Pending& pending : std::span(pending_.data(), pending_count_)) {
      const Cell& cell = plan_.cells_[pending.column];
      if (cell.form == Form::kOther) {
        TRY(ReadOther(pending.column));
      } else if (pending.extent.size > 0 && !AppendString(cell, pending.extent)) {
        return reader_.Failure();
      }
      if (slots_[pending.column].layout == Layout::kBytes)
        Store<uint32_t>(pending.column, out_.size() - start_);
    }
    return {};
  }

 private:
  // A column that is left for the last pass.
  struct Pending {
    uint32_t column;
    uint32_t position;  // Of its string; kNoString if it has none to look up.
    Extent extent;
  };
  static constexpr uint32_t kNoString = UINT32_MAX;

  template <class T>
  void Store(size_t column, T value) {
    StoreUnaligned(out_.data() + start_ + slots_[column].offset, value);
  }

  void StoreNumber(size_t column, const Cell& cell, uint64_t bits) {
    const Layout layout = slots_[column].layout;
    if (cell.form == Form::kAlp) {
      const double value = FromAlpDigits(static_cast<int64_t>(bits), cell.parameter);
      return layout == Layout::kFloat ? Store(column, static_cast<float>(value)) : Store(column, value);
    }
    if (layout == Layout::kInt32 || layout == Layout::kFloat) return Store<uint32_t>(column, bits);
    if (layout == Layout::kInt8) return Store<uint8_t>(column, bits);
    return layout == Layout::kInt16 ? Store<uint16_t>(column, bits) : Store(column, bits);
  }

  bool ReadNumbers(size_t first, size_t end) {
    Evaluation* next = evaluations_.data();
    for (const Cell& cell : std::span(plan_.cells_).subspan(first, end - first)) {
      *next++ = plan_.Start(cell, cell.value, slot_);
      if (cell.has_nulls()) *next++ = plan_.Start(cell, cell.presence, slot_);
      // The start of a dictionary is often all of it.
      if (cell.is_string() && cell.value.first != cell.value.end) {
        PieceReader::Prefetch(reader_.segment(), cell.chunk, {cell.strings - 64, 128});
      }
    }
    if (!FinishTogether({evaluations_.data(), next}, reader_)) return false;

    next = evaluations_.data();
    pending_count_ = 0;
    for (size_t column = first; column < end; ++column) {
      const Cell& cell = plan_.cells_[column];
      const uint64_t number = next++->number;
      const bool is_null = cell.form == Form::kNull || (cell.has_nulls() && next++->number == 0);
      if (is_null) RowLayout::MarkNull(out_.data() + start_, column);
      if (cell.form == Form::kOther || slots_[column].layout == Layout::kBytes) {
        pending_[pending_count_++] =
            Pending(column, cell.is_string() && !is_null ? number : kNoString, {0, 0});
      } else if (!is_null) {
        StoreNumber(column, cell, number);
      }
    }
    return true;
  }

  bool LocateStrings() {
    const std::span all(pending_.data(), pending_count_);
    Evaluation* next = evaluations_.data();
    for (const Pending& pending : all) {
      if (pending.position == kNoString) continue;
      const Cell& cell = plan_.cells_[pending.column];
      *next++ = plan_.Start(cell, cell.string_offsets, pending.position);
      *next++ = plan_.Start(cell, cell.string_offsets, pending.position + 1);
    }
    if (!FinishTogether({evaluations_.data(), next}, reader_)) return false;

    next = evaluations_.data();
    for (Pending& pending : all) {
      if (pending.position == kNoString) continue;
      const Cell& cell = plan_.cells_[pending.column];
      const auto begin = static_cast<uint32_t>(next++->number);
      const auto size = static_cast<uint32_t>(next++->number) - begin;
      pending.extent = Extent(cell.strings + FsstDecoder::TableBytes(cell.parameter) + begin, size);
      PieceReader::Prefetch(reader_.segment(), cell.chunk, {pending.extent.offset, std::min(size, 512U)});
    }
    return true;
  }

  bool AppendString(const Cell& cell, Extent extent) {
    const char* bytes = reader_.Read(cell.chunk, extent);
    if (bytes == nullptr) return false;
    if (cell.form == Form::kPlain) {
      CopyWithSlack({bytes, extent.size}, out_.Extend(extent.size));
      return true;
    }
    const char* table =
        reader_.Read(cell.chunk, Extent(cell.strings, FsstDecoder::TableBytes(cell.parameter)));
    if (table == nullptr) return false;
    const char* end = FsstDecoder(table, cell.parameter)
                          .Decompress({bytes, extent.size}, out_.Extend(size_t{8} * extent.size));
    out_.Resize(end - out_.data());
    return true;
  }

  [[gnu::noinline]] Status ReadOther(size_t column) {
    ColumnCursor cursor = reader_.CursorOver(*plan_.columns_[column]);
    Column value(slots_[column].layout);
    TRY(cursor.Seek(plan_.page_)).Read(Picks({&slot_, 1}), value);
    if (value.IsNull(0)) {
      RowLayout::MarkNull(out_.data() + start_, column);
    } else if (value.layout() == Layout::kBytes) {
      out_.Append(value.bytes());
    } else {
      std::ranges::copy(value.bytes(), out_.data() + start_ + slots_[column].offset);
    }
    return {};
  }

  const RowPlan& plan_;
  PieceReader& reader_;
  const uint32_t slot_;
  const std::span<const RowLayout::Slot> slots_;
  Buffer& out_;
  const size_t start_;

  std::array<Evaluation, 2 * kGroupColumns> evaluations_;
  std::array<Pending, kGroupColumns> pending_;
  size_t pending_count_ = 0;
};

Status RowPlan::Read(PieceReader& reader, uint32_t slot, const RowLayout& layout, Buffer& out) const {
  const size_t start = out.size();
  RowReading reading(*this, reader, slot, layout, out);
  for (size_t first = 0; first < cells_.size(); first += kGroupColumns) {
    Status read = reading.ReadGroup(first, std::min(first + kGroupColumns, cells_.size()));
    if (!read) {
      out.Resize(start);
      return read;
    }
  }
  return {};
}

}  // namespace lechwe
