// The stored form of a batch: the number of rows as a varint, a section for the weights, and one
// for each column. A section is its length as a varint, and then its bytes.
//
// weights   A zigzag varint for each row, or nothing if all are 1.
// column    The length of a bitmap as a varint, the bitmap, and the values that are not NULL
//           (value_codec.h). Bit i % 8 of byte i / 8 is set if row i is NULL. A column that has no
//           NULL may have no bitmap.
#include <algorithm>

#include "sql/types/byte_rows_writer.h"
#include "sql/types/encoding.h"
#include "sql/types/value_codec.h"

namespace freshet {
namespace {

using WeightCodec = VarintCodec<int64_t>;

size_t WeightsSize(std::span<const int64_t> weights) {
  if (std::ranges::all_of(weights, [](int64_t weight) { return weight == 1; })) return 0;
  size_t size = 0;
  for (const int64_t weight : weights) size += WeightCodec::Size(weight);
  return size;
}

std::string_view NullBitmap(const Column& column, size_t rows) {
  static_assert(std::endian::native == std::endian::little);
  if (column.null_bits() == nullptr) return {};
  return {reinterpret_cast<const char*>(column.null_bits()), (rows + 7) / 8};
}

template <typename Codec>
size_t ColumnSize(const Column& column, size_t rows) {
  const auto* values = column.values<typename Codec::Value>().data();
  size_t size = TextCodec::Size(NullBitmap(column, rows));
  ForEachRow(
      column, rows, [&](size_t row) { size += Codec::Size(values[row]); }, kSkipRow);
  return size;
}

template <typename Codec>
char* WriteColumn(const Column& column, size_t rows, char* out) {
  const auto* values = column.values<typename Codec::Value>().data();
  out = TextCodec::Write(NullBitmap(column, rows), out);
  ForEachRow(
      column, rows, [&](size_t row) { out = Codec::Write(values[row], out); }, kSkipRow);
  return out;
}

template <typename Codec>
Column ReadColumn(std::string_view section, Type type, size_t rows) {
  constexpr bool kIsText = std::is_same_v<Codec, TextCodec>;
  ColumnBuilder builder(type, rows);
  // One copy serves all the strings.
  if (kIsText) section = builder.arena().Copy(section);
  const char* in = section.data();
  const std::string_view bitmap = ReadSized(in);
  const auto values = builder.Extend<typename Codec::Value>(rows);
  for (size_t row = 0; row < rows; ++row) {
    if (!bitmap.empty() && (bitmap[row / 8] >> (row % 8) & 1) != 0) {
      builder.SetNull(row);
    } else if constexpr (kIsText) {
      values[row] = Codec::Read(in);
    } else {
      values[row] = CopyValue(Codec::Read(in), builder.arena());
    }
  }
  return builder.Finish();
}

}  // namespace

std::string EncodeChunk(const Batch& batch) {
  const size_t rows = batch.size();
  const size_t weights_size = WeightsSize(batch.weights);
  size_t total = VarintSize(rows) + VarintSize(weights_size) + weights_size;
  std::vector<size_t> sizes;
  sizes.reserve(batch.columns.size());
  for (const Column& column : batch.columns) {
    sizes.push_back(VisitCodec(
        column.type().id, [&]<typename Codec>(Codec) { return ColumnSize<Codec>(column, rows); }));
    total += VarintSize(sizes.back()) + sizes.back();
  }

  std::string chunk(total, '\0');
  char* out = WriteVarint(weights_size, WriteVarint(rows, chunk.data()));
  if (weights_size > 0) {
    for (const int64_t weight : batch.weights) out = WeightCodec::Write(weight, out);
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Column& column = batch.columns[i];
    out = VisitCodec(column.type().id, [&]<typename Codec>(Codec) {
      return WriteColumn<Codec>(column, rows, WriteVarint(sizes[i], out));
    });
  }
  return chunk;
}

size_t ChunkWidth(std::string_view chunk) {
  const char* in = chunk.data();
  ReadVarint(in);
  ReadSized(in);
  size_t width = 0;
  for (; in < chunk.data() + chunk.size(); ++width) ReadSized(in);
  return width;
}

Batch DecodeChunk(std::string_view chunk, std::span<const Type> types,
                  std::span<const uint32_t> wanted) {
  const char* in = chunk.data();
  const size_t rows = ReadVarint(in);
  Batch batch = {.weights = std::vector<int64_t>(rows, 1)};
  if (const std::string_view weights = ReadSized(in); !weights.empty()) {
    const char* next = weights.data();
    for (int64_t& weight : batch.weights) weight = WeightCodec::Read(next);
  }

  std::vector<std::string_view> sections(types.size());
  for (std::string_view& section : sections) section = ReadSized(in);
  batch.columns.reserve(wanted.size());
  for (const uint32_t i : wanted) {
    batch.columns.push_back(VisitCodec(types[i].id, [&]<typename Codec>(Codec) {
      return ReadColumn<Codec>(sections[i], types[i], rows);
    }));
  }
  return batch;
}

}  // namespace freshet
