#include "server/rest/result_writer.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <iterator>
#include <vector>

#include "sql/ksql/bind_expr.h"

namespace freshet {
namespace {

std::string PrintedTime(const Column& times, size_t row) {
  if (times.IsNull(row)) return "N/A";
  const Timestamp time = times.values<Timestamp>()[row];
  const CivilDate day = CivilFromDays(TimestampToDate(time).days);
  const int64_t micros = MicrosOfDay(time);
  return fmt::format("{:04}/{:02}/{:02} {:02}:{:02}:{:02}.{:03} Z", day.year, day.month, day.day,
                     micros / kMicrosPerHour, micros / kMicrosPerMinute % 60,
                     micros / kMicrosPerSecond % 60, micros / 1000 % 1000);
}

std::string_view PrintedText(const Column& texts, size_t row) {
  return texts.IsNull(row) ? "<null>" : texts.values<std::string_view>()[row];
}

}  // namespace

ResultColumns::ResultColumns(const KsqlShape& shape, bool is_pull) {
  std::string declarations;
  std::vector<std::string> own_names;
  std::vector<std::string> own_types;
  for (const KsqlColumn& column : shape.columns) {
    own_names.push_back(column.name);
    own_types.push_back(KsqlTypeName(column.type));
    declarations += fmt::format("{}`{}` {}{}", declarations.empty() ? "" : ", ",
                                absl::StrReplaceAll(column.name, {{"`", "``"}}), own_types.back(),
                                is_pull && column.is_key() ? " KEY" : "");
  }
  schema = JsonText::String(declarations);
  names = JsonText::Strings(own_names);
  types = JsonText::Strings(own_types);
}

void ResultWriter::Begin(std::string_view query_id, const ResultColumns& columns) {
  if (form_ != ResultForm::kLines) out_ += '[';
  const JsonText id = JsonText::String(query_id);
  if (form_ == ResultForm::kMessages) {
    fmt::format_to(std::back_inserter(out_), R"({{"header":{{"queryId":{},"schema":{}}}}})",
                   id.text, columns.schema.text);
  } else {
    fmt::format_to(std::back_inserter(out_),
                   R"({{"queryId":{},"columnNames":{},"columnTypes":{}}})", id.text,
                   columns.names.text, columns.types.text);
  }
  EndItem();
}

void ResultWriter::Write(const Batch& rows, size_t begin, size_t end) {
  for (size_t row = begin; row < end; ++row) {
    if (form_ == ResultForm::kPrinted) {
      WritePrinted(rows, row);
      continue;
    }
    const bool is_tombstone = rows.weights[row] < 0;
    if (is_tombstone && form_ != ResultForm::kMessages) continue;
    StartItem();
    if (form_ == ResultForm::kMessages) out_ += R"({"row":{"columns":)";
    json_.Write(rows, row, out_);
    if (form_ == ResultForm::kMessages) out_ += is_tombstone ? R"(,"tombstone":true}})" : "}}";
    EndItem();
  }
}

void ResultWriter::End(bool has_reached_limit) {
  if (form_ == ResultForm::kLines || form_ == ResultForm::kPrinted) return;
  if (ends_items_at_once()) {
    out_ += has_reached_limit ? R"({"finalMessage":"Limit Reached"})"
                              : R"({"finalMessage":"Query Completed"})";
  }
  out_ += "]\n";
}

void ResultWriter::Fail(const JsonText& error) {
  StartItem();
  const bool is_wrapped = form_ == ResultForm::kMessages;
  out_ += is_wrapped ? JsonFields().Add("errorMessage", error).Object().text : error.text;
  out_ += is_wrapped || form_ == ResultForm::kArray ? "]\n" : "\n";
}

void ResultWriter::StartItem() {
  if (form_ == ResultForm::kArray || (form_ == ResultForm::kMessages && !ends_items_at_once()))
    out_ += ",\n";
}

void ResultWriter::EndItem() {
  if (form_ == ResultForm::kLines) out_ += '\n';
  if (ends_items_at_once()) out_ += ",\n";
}

void ResultWriter::WritePrinted(const Batch& rows, size_t row) {
  const std::vector<Column>& columns = rows.columns;
  fmt::format_to(std::back_inserter(out_), "rowtime: {}, key: {}, value: {}, partition: {}\n",
                 PrintedTime(columns[0], row), PrintedText(columns[1], row),
                 PrintedText(columns[2], row), columns[3].values<int32_t>()[row]);
}

}  // namespace freshet
