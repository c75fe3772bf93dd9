#include "server/rest/row_json.h"

#include <absl/strings/ascii.h>

#include "sql/types/json.h"
#include "sql/types/jsonb.h"
#include "sql/types/nested.h"
#include "wire/formats/java_values.h"

namespace freshet {
namespace {

// ksqlDB's timestamps always have three decimals.
void PadToMillis(std::string& timestamp) {
  if (timestamp.find('T') == std::string::npos || timestamp.ends_with('Z')) return;
  if (timestamp.find('.') == std::string::npos) timestamp += '.';
  const size_t decimals = timestamp.size() - timestamp.find('.') - 1;
  if (decimals < 3) timestamp.append(3 - decimals, '0');
}

}  // namespace

void RowJsonWriter::Write(const Batch& rows, size_t row, std::string& out) {
  out += '[';
  for (const Column& column : rows.columns) {
    if (&column != rows.columns.data()) out += ',';
    WriteValue(column.type(), CellAt(column, row, cell_), out);
  }
  out += ']';
}

void RowJsonWriter::WriteValue(Type type, Cell value, std::string& out) {
  if (!value) {
    out += "null";
  } else if (type.id == TypeId::kArray) {
    WriteElements(ElementType(type), PartsOf(type, *value), out);
  } else if (IsNested(type.id)) {
    WriteMembers(type, PartsOf(type, *value), out);
  } else if (type.id == TypeId::kJsonb) {
    AppendJsonb({*value}, out);
  } else {
    WriteScalar(type, *value, /*is_key=*/false, out);
  }
}

void RowJsonWriter::WriteScalar(Type type, std::string_view value, bool is_key, std::string& out) {
  if (IsCharacterType(type.id)) return AppendJsonString(value, out);
  text_.clear();
  const bool is_bare = AppendJavaValue(type, value, {.iso_timestamps = true}, text_);
  if (type.id == TypeId::kTimestamp) PadToMillis(text_);
  // JSON has no NaN or infinity, so those are strings.
  const bool is_json = is_bare && (type.id == TypeId::kBool || absl::ascii_isdigit(text_.back()));
  if (is_key || !is_json) return AppendJsonString(text_, out);
  out += text_;
}

void RowJsonWriter::WriteElements(Type element, CellList cells, std::string& out) {
  out += '[';
  for (size_t i = 0; i < cells.size(); ++i) {
    if (i > 0) out += ',';
    WriteValue(element, cells[i], out);
  }
  out += ']';
}

void RowJsonWriter::WriteMembers(Type type, CellList parts, std::string& out) {
  out += '{';
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out += ',';
    if (type.id == TypeId::kMap) {
      WriteScalar(MapKeyType(type), parts[i++].value_or(""), /*is_key=*/true, out);
    } else {
      AppendJsonString(RecordFields(type)[i].name, out);
    }
    out += ':';
    WriteValue(PartType(type, i % PartTypeCount(type)), parts[i], out);
  }
  out += '}';
}

}  // namespace freshet
