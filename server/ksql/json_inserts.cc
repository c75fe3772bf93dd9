#include "server/ksql/json_inserts.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <string>
#include <utility>

#include "server/ksql/record_writes.h"
#include "server/statement/session_state.h"
#include "sql/types/json_lexer.h"
#include "wire/formats/json_parser.h"
#include "wire/ksql/json_values.h"

namespace freshet {
namespace {

class JsonRecordReader {
 public:
  explicit JsonRecordReader(const RecordInserter& inserter) : inserter_(inserter) {
    readers_.reserve(inserter.types().size());
    for (const Type type : inserter.types()) readers_.emplace_back(type);
  }

  // One record, with the columns of a sink.
  Batch Read(std::string_view object) {
    if (const std::optional<std::string> problem = parser_.Parse(object))
      throw SqlError(SqlState::kInvalidTextRepresentation, "invalid row: " + *problem);
    std::vector<ColumnBuilder> values;
    values.reserve(readers_.size());
    for (const Type type : inserter_.types()) values.emplace_back(type, 1);
    values[record_column::kNullValue].Append(false);
    for (const JsonMember& member : parser_.members()) Fill(member, values);

    Batch record{.weights = {1}};
    for (ColumnBuilder& value : values) {
      if (value.size() == 0) value.AppendNull();
      record.columns.push_back(value.Finish());
    }
    inserter_.Check(record);
    return record;
  }

 private:
  void Fill(const JsonMember& member, std::vector<ColumnBuilder>& values) {
    std::string scratch;
    const std::string name = KsqlIdentifier(UnescapeJsonString(member.name.text, scratch));
    const uint32_t place = inserter_.PlaceOf({name});
    if (values[place].size() > 0) {
      throw SqlError(SqlState::kDuplicateColumn,
                     fmt::format("column \"{}\" specified more than once", name));
    }
    try {
      readers_[place].Append(member.value, values[place]);
    } catch (const SqlError& error) {
      throw SqlError(error.state(),
                     fmt::format("invalid value for column \"{}\": {}", name, error.message()));
    }
  }

  const RecordInserter& inserter_;
  JsonParser parser_;
  std::vector<KsqlJsonReader> readers_;
};

Batch JoinRecords(std::span<const Batch> records, std::span<const Type> types) {
  Batch all;
  for (size_t column = 0; column < types.size(); ++column) {
    ColumnBuilder values(types[column], records.size());
    for (const Batch& record : records) values.AppendCopies(record.columns[column]);
    all.columns.push_back(values.Finish());
  }
  all.weights.assign(records.size(), 1);
  return all;
}

// A record that cannot be encoded fails its batch before any is sent, so halving finds it.
void ProduceAllThatFit(std::span<const Batch> records, std::span<std::optional<SqlError>*> errors,
                       const RecordInserter& inserter) {
  try {
    inserter.Produce(JoinRecords(records, inserter.types()));
  } catch (const SqlError& error) {
    if (error.state() != SqlState::kDataException) throw;
    if (records.size() == 1) {
      *errors[0] = error;
      return;
    }
    const size_t half = records.size() / 2;
    ProduceAllThatFit(records.first(half), errors.first(half), inserter);
    ProduceAllThatFit(records.subspan(half), errors.subspan(half), inserter);
  }
}

}  // namespace

std::string KsqlIdentifier(std::string_view written) {
  const bool is_quoted = written.size() > 2 && written.front() == written.back() &&
                         (written.front() == '`' || written.front() == '"');
  if (is_quoted) return std::string(written.substr(1, written.size() - 2));
  return absl::AsciiStrToUpper(std::string(written));
}

std::vector<std::optional<SqlError>> InsertJsonRows(const ast::Name& target,
                                                    std::span<const std::string_view> rows,
                                                    const StatementContext& context) {
  if (context.session.settings.read_only()) {
    throw SqlError(SqlState::kReadOnlySqlTransaction,
                   "cannot execute INSERT in a read-only transaction");
  }
  const RecordInserter inserter(target, context);
  JsonRecordReader reader(inserter);
  std::vector<std::optional<SqlError>> errors(rows.size());
  std::vector<Batch> records;
  std::vector<std::optional<SqlError>*> errors_of_records;
  for (size_t row = 0; row < rows.size(); ++row) {
    try {
      records.push_back(reader.Read(rows[row]));
      errors_of_records.push_back(&errors[row]);
    } catch (const SqlError& error) {
      errors[row] = error;
    }
  }
  if (records.empty()) return errors;
  ProduceAllThatFit(records, errors_of_records, inserter);
  inserter.AwaitViews();
  return errors;
}

}  // namespace freshet
