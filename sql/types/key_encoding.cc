// The stored form of keys: the key of each column's value in turn (key_codec.h). A descending
// column has the bytes of its values inverted.
#include <algorithm>
#include <string>

#include "sql/types/byte_rows_writer.h"
#include "sql/types/composite_keys.h"
#include "sql/types/encoding.h"
#include "sql/types/key_codec.h"

namespace freshet {
namespace {

// For a column that holds its values' keys in place of the values.
struct ReadyKey {
  static size_t Size(std::string_view key) { return key.size(); }
  static char* Write(std::string_view key, char* out) { return std::ranges::copy(key, out).out; }
};

// The size of a composite key is known only once it is made, so they are all made first.
Column CompositeKeys(const Column& column, size_t rows) {
  ColumnBuilder keys(TypeId::kBytea, rows);
  std::string key;
  const auto add_key = [&](size_t row) {
    key.clear();
    AppendCompositeKey(column.type(), column.values<std::string_view>()[row], key);
    keys.Append(keys.arena().Copy(key));
  };
  ForEachRow(column, rows, add_key, [&](size_t /*row*/) { keys.AppendNull(); });
  return keys.Finish();
}

template <typename T, typename Codec = KeyCodec<T>>
void AddKeySizes(const Column& column, std::span<size_t> sizes) {
  const T* values = column.values<T>().data();
  ForEachRow(
      column, sizes.size(), [=](size_t row) { sizes[row] += Codec::Size(values[row]); },
      [=](size_t row) { ++sizes[row]; });
}

template <typename T, typename Codec = KeyCodec<T>>
void WriteKeys(const Column& column, SortOrder order, char* data, std::span<size_t> positions) {
  const T* values = column.values<T>().data();
  const char null_byte = order.nulls_first ? kNullFirst : kNullLast;
  const auto write_value = [=](size_t row) {
    char* start = data + positions[row];
    char* end = Codec::Write(values[row], start);
    if (order.descending) Invert(start, end);
    positions[row] = static_cast<size_t>(end - data);
  };
  ForEachRow(column, positions.size(), write_value,
             [=](size_t row) { data[positions[row]++] = null_byte; });
}

template <typename T, typename Read>
Column ReadKeys(Type type, std::span<const char*> cursors, Read read) {
  ColumnBuilder builder(type, cursors.size());
  const std::span<T> values = builder.Extend<T>(cursors.size());
  for (size_t row = 0; row < cursors.size(); ++row) {
    const char* in = cursors[row];
    if (*in == kNullLast || *in == kNullFirst) {
      builder.SetNull(row);
      ++in;
    } else {
      values[row] = read(in, builder.arena());
    }
    cursors[row] = in;
  }
  return builder.Finish();
}

Column ReadColumn(Type type, std::span<const char*> cursors) {
  if (HasCompositeKey(type.id)) {
    return ReadKeys<std::string_view>(type, cursors, [type](const char*& in, Arena& arena) {
      return ReadCompositeKey(type, in, arena);
    });
  }
  return VisitPhysical(type.id, [&]<typename T>(std::type_identity<T>) {
    return ReadKeys<T>(type, cursors, [type](const char*& in, Arena& arena) {
      return KeyCodec<T>::Read(in, type.modifier, arena);
    });
  });
}

}  // namespace

ByteRows EncodeKeys(std::span<const Column> columns, size_t rows,
                    std::span<const SortOrder> orders) {
  ByteRowsWriter writer(rows, 0);
  std::vector<Column> composite_keys;
  for (const Column& column : columns) {
    if (HasCompositeKey(column.type().id)) {
      composite_keys.push_back(CompositeKeys(column, rows));
      AddKeySizes<std::string_view, ReadyKey>(composite_keys.back(), writer.slots());
      continue;
    }
    VisitPhysical(column.type().id, [&]<typename T>(std::type_identity<T>) {
      AddKeySizes<T>(column, writer.slots());
    });
  }
  char* data = writer.Allocate();
  auto next_keys = composite_keys.begin();
  for (size_t i = 0; i < columns.size(); ++i) {
    const SortOrder order = orders.empty() ? SortOrder{} : orders[i];
    if (HasCompositeKey(columns[i].type().id)) {
      WriteKeys<std::string_view, ReadyKey>(*next_keys++, order, data, writer.slots());
      continue;
    }
    VisitPhysical(columns[i].type().id, [&]<typename T>(std::type_identity<T>) {
      WriteKeys<T>(columns[i], order, data, writer.slots());
    });
  }
  return writer.Finish();
}

std::vector<Column> DecodeKeys(std::span<const std::string_view> keys,
                               std::span<const Type> types) {
  std::vector<const char*> cursors(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) cursors[row] = keys[row].data();
  std::vector<Column> columns;
  columns.reserve(types.size());
  for (const Type type : types) columns.push_back(ReadColumn(type, cursors));
  return columns;
}

}  // namespace freshet
