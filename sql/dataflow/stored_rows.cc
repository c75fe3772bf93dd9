#include "sql/dataflow/stored_rows.h"

#include <algorithm>
#include <iterator>
#include <string>

#include "sql/dataflow/key_index.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

size_t OriginalWidth(const Layout& layout) { return layout.types.size() - layout.added.size(); }

// What rows that are older than an added column hold in it.
const Value& OlderValue(const Layout& layout, size_t column) {
  return std::get<Constant>(layout.added[column - OriginalWidth(layout)].node).value;
}

ByteRows EncodeOlderValue(const Layout& layout, size_t column) {
  return EncodeRows({&OlderValue(layout, column).column(), 1}, 1);
}

void WriteWithAddedColumns(const Layout& layout, const Batch& changes, storage::RunBuilder& run) {
  const size_t width = OriginalWidth(layout);
  const ByteRows keys = EncodeStoredKeys(layout, changes);
  const ByteRows originals = EncodeRows(std::span(changes.columns).first(width), changes.size());
  std::vector<ByteRows> added;
  std::vector<ByteRows> older;
  for (size_t column = width; column < layout.types.size(); ++column) {
    added.push_back(EncodeRows({&changes.columns[column], 1}, changes.size()));
    older.push_back(EncodeOlderValue(layout, column));
  }

  std::string bytes;
  for (size_t row = 0; row < changes.size(); ++row) {
    size_t count = added.size();
    while (count > 0 && added[count - 1][row] == older[count - 1][0]) --count;
    bytes = originals[row];
    for (size_t i = 0; i < count; ++i) bytes += added[i][row];
    run.Append(keys[row], bytes, changes.weights[row]);
  }
}

// Fills in those of `columns` for which an added column is wanted.
void DecodeAddedColumns(const Layout& layout, std::span<const std::string_view> rows,
                        std::span<const uint32_t> wanted, std::span<Column> columns) {
  const std::span<const Type> types = layout.types;
  const size_t last = std::ranges::max(wanted);
  std::vector<std::string_view> rest(rows.begin(), rows.end());
  SkipRows(rest, types.first(OriginalWidth(layout)));
  for (size_t column = OriginalWidth(layout); column <= last; ++column) {
    const ByteRows older = EncodeOlderValue(layout, column);
    for (std::string_view& bytes : rest) {
      if (bytes.empty()) bytes = older[0];
    }
    for (size_t place = 0; place < wanted.size(); ++place) {
      if (wanted[place] == column) columns[place] = DecodeRows(rest, types.subspan(column, 1))[0];
    }
    SkipRows(rest, types.subspan(column, 1));
  }
}

}  // namespace

ByteRows EncodeStoredKeys(const Layout& layout, const Batch& rows) {
  return EncodeKeys(rows.Select(layout.key).columns, rows.size(), layout.key_orders);
}

std::vector<Column> DecodeStoredRows(const Layout& layout, std::span<const std::string_view> rows,
                                     std::span<const uint32_t> wanted) {
  const auto original_types = std::span(layout.types).first(OriginalWidth(layout));
  const auto is_original = [&](uint32_t column) { return column < original_types.size(); };
  if (std::ranges::all_of(wanted, is_original)) return DecodeRows(rows, original_types, wanted);

  std::vector<uint32_t> wanted_originals;
  std::ranges::copy_if(wanted, std::back_inserter(wanted_originals), is_original);
  std::vector<Column> originals = DecodeRows(rows, original_types, wanted_originals);
  std::vector<Column> columns(wanted.size());
  for (size_t place = 0, next = 0; place < wanted.size(); ++place) {
    if (is_original(wanted[place])) columns[place] = std::move(originals[next++]);
  }
  DecodeAddedColumns(layout, rows, wanted, columns);
  return columns;
}

void WidenRows(const Layout& layout, Batch& rows) {
  while (rows.columns.size() < layout.types.size())
    rows.columns.push_back(OlderValue(layout, rows.columns.size()).Repeat(rows.size()));
}

void WriteRowChanges(const Layout& layout, const Batch& changes, storage::RunBuilder& run) {
  if (!layout.added.empty()) {
    WriteWithAddedColumns(layout, changes, run);
    return;
  }
  const ByteRows rows = EncodeRows(changes.columns, changes.size());
  if (layout.arrangement == Arrangement::kKeyed) {
    const ByteRows keys = EncodeStoredKeys(layout, changes);
    for (size_t row = 0; row < changes.size(); ++row)
      run.Append(keys[row], rows[row], changes.weights[row]);
    return;
  }
  std::string key;
  for (size_t row = 0; row < changes.size(); ++row) {
    key.clear();
    AppendBigEndian(HashBytes(rows[row]), key);
    run.Append(key, rows[row], changes.weights[row]);
  }
}

}  // namespace freshet
