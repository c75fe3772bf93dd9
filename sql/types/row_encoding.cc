// The stored form of rows: a bitmap, and then the values that are not NULL (value_codec.h). Bit
// i % 8 of the bitmap's byte i / 8 is set if column i is NULL. Even no columns have one byte of it.
#include <algorithm>
#include <numeric>

#include "sql/types/byte_rows_writer.h"
#include "sql/types/encoding.h"
#include "sql/types/value_codec.h"

namespace freshet {
namespace {

size_t BitmapBytes(size_t columns) { return std::max<size_t>((columns + 7) / 8, 1); }

template <typename Codec>
void AddSizes(const Column& column, std::span<size_t> sizes) {
  const auto* values = column.values<typename Codec::Value>().data();
  ForEachRow(
      column, sizes.size(), [=](size_t row) { sizes[row] += Codec::Size(values[row]); }, kSkipRow);
}

void WriteBitmaps(std::span<const Column> columns, char* data, std::span<size_t> positions) {
  const size_t bitmap_bytes = BitmapBytes(columns.size());
  for (size_t byte = 0; byte < bitmap_bytes; ++byte) {
    for (const size_t position : positions) data[position + byte] = 0;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].null_bits() == nullptr) continue;
    ForEachRow(columns[i], positions.size(), kSkipRow, [=](size_t row) {
      char& byte = data[positions[row] + i / 8];
      byte = static_cast<char>(byte | 1 << (i % 8));
    });
  }
  for (size_t& position : positions) position += bitmap_bytes;
}

template <typename Codec>
void WriteValues(const Column& column, char* data, std::span<size_t> positions) {
  const auto* values = column.values<typename Codec::Value>().data();
  const auto write_value = [=](size_t row) {
    positions[row] = static_cast<size_t>(Codec::Write(values[row], data + positions[row]) - data);
  };
  ForEachRow(column, positions.size(), write_value, kSkipRow);
}

bool IsNullIn(std::string_view row, size_t column) {
  return (row[column / 8] >> (column % 8) & 1) != 0;
}

template <typename Codec>
void SkipValues(std::span<const std::string_view> rows, size_t column,
                std::span<const char*> cursors) {
  for (size_t row = 0; row < rows.size(); ++row) {
    if (IsNullIn(rows[row], column)) continue;
    const char* in = cursors[row];
    Codec::Read(in);
    cursors[row] = in;
  }
}

template <typename Codec>
Column ReadValues(std::span<const std::string_view> rows, size_t column, Type type,
                  std::span<const char*> cursors) {
  ColumnBuilder builder(type, rows.size());
  const auto values = builder.Extend<typename Codec::Value>(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    if (IsNullIn(rows[row], column)) {
      builder.SetNull(row);
      continue;
    }
    const char* in = cursors[row];
    values[row] = CopyValue(Codec::Read(in), builder.arena());
    cursors[row] = in;
  }
  return builder.Finish();
}

}  // namespace

ByteRows EncodeRows(std::span<const Column> columns, size_t rows) {
  ByteRowsWriter writer(rows, BitmapBytes(columns.size()));
  for (const Column& column : columns) {
    VisitCodec(column.type().id,
               [&]<typename Codec>(Codec) { AddSizes<Codec>(column, writer.slots()); });
  }
  char* data = writer.Allocate();
  WriteBitmaps(columns, data, writer.slots());
  for (const Column& column : columns) {
    VisitCodec(column.type().id,
               [&]<typename Codec>(Codec) { WriteValues<Codec>(column, data, writer.slots()); });
  }
  return writer.Finish();
}

std::vector<Column> DecodeRows(std::span<const std::string_view> rows,
                               std::span<const Type> types) {
  std::vector<uint32_t> all(types.size());
  std::iota(all.begin(), all.end(), 0);
  return DecodeRows(rows, types, all);
}

std::vector<Column> DecodeRows(std::span<const std::string_view> rows, std::span<const Type> types,
                               std::span<const uint32_t> wanted) {
  std::vector<const char*> cursors(rows.size());
  const size_t bitmap_bytes = BitmapBytes(types.size());
  for (size_t row = 0; row < rows.size(); ++row) cursors[row] = rows[row].data() + bitmap_bytes;

  std::vector<Column> columns(wanted.size());
  for (size_t i = 0, missing = wanted.size(); missing > 0; ++i) {
    if (std::ranges::find(wanted, i) == wanted.end()) {
      VisitCodec(types[i].id, [&]<typename Codec>(Codec) { SkipValues<Codec>(rows, i, cursors); });
      continue;
    }
    const Column column = VisitCodec(types[i].id, [&]<typename Codec>(Codec) {
      return ReadValues<Codec>(rows, i, types[i], cursors);
    });
    for (size_t place = 0; place < wanted.size(); ++place) {
      if (wanted[place] != i) continue;
      columns[place] = column;
      --missing;
    }
  }
  return columns;
}

void SkipRows(std::span<std::string_view> rows, std::span<const Type> types) {
  std::vector<const char*> cursors(rows.size());
  const size_t bitmap_bytes = BitmapBytes(types.size());
  for (size_t row = 0; row < rows.size(); ++row) cursors[row] = rows[row].data() + bitmap_bytes;
  for (size_t i = 0; i < types.size(); ++i)
    VisitCodec(types[i].id, [&]<typename Codec>(Codec) { SkipValues<Codec>(rows, i, cursors); });
  for (size_t row = 0; row < rows.size(); ++row)
    rows[row].remove_prefix(static_cast<size_t>(cursors[row] - rows[row].data()));
}

}  // namespace freshet
