#include "sql/types/record.h"

namespace freshet {

Column RecordsOf(std::span<const Column> fields, size_t rows, Type record) {
  ColumnBuilder out(record, rows);
  CellListBuilder cells;
  for (size_t row = 0; row < rows; ++row) {
    for (const Column& field : fields) cells.AddRow(field, row);
    out.Append(MakeRecord(cells, out.arena()).bytes);
  }
  return out.Finish();
}

Column FieldOf(const Column& records, size_t index) {
  ColumnBuilder out(RecordFields(records.type())[index].type, records.size());
  out.Retain(records);
  for (const std::string_view bytes : records.values<std::string_view>())
    AppendBorrowedCell(Record{bytes}.field(index), out);
  return out.Finish();
}

}  // namespace freshet
