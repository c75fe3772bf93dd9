#include "wire/avro/avro_decoder.h"

#include <utility>

#include "sql/types/sql_error.h"
#include "wire/avro/avro_column.h"
#include "wire/avro/avro_nested.h"
#include "wire/avro/avro_scanner.h"
#include "wire/avro/avro_text.h"

namespace freshet {
namespace {

std::vector<AvroPath> PathsOfFields(std::span<const MessageField> fields) {
  std::vector<AvroPath> paths;
  paths.reserve(fields.size());
  for (const MessageField& field : fields) paths.push_back({.name = field.name});
  return paths;
}

}  // namespace

// Only a message that proves valid is converted, so nothing is ever taken back.
struct AvroDecoder::Impl {
  Impl(std::span<const MessageField> all_fields, std::span<const uint32_t> wanted,
       AvroOptions options)
      : scanner(PathsOfFields(all_fields), wanted, options.schema, std::move(options.lookup),
                columns) {
    fields.reserve(wanted.size());
    columns.reserve(wanted.size());
    for (const uint32_t index : wanted) {
      const MessageField& field = fields.emplace_back(all_fields[index]);
      columns.emplace_back(field.type, options.unit, scanner.original(index));
      row_bytes += ValueWidth(field.type.id);
    }
  }

  // False if a value does not fit.
  bool AppendRow() {
    fault.misfit_columns.clear();
    const std::span<const AvroValue> values = scanner.values();
    for (uint32_t column = 0; column < values.size(); ++column) {
      const AvroValue& value = values[column];
      if (value.is_null() && fields[column].not_null) {
        AppendMisfit(column, "", value, fields[column].type, "the column is NOT NULL");
        continue;
      }
      try {
        columns[column].Append(value);
      } catch (const AvroPartMisfit& misfit) {
        AppendMisfit(column, misfit.path, misfit.value, misfit.type, misfit.message());
      } catch (const SqlError& error) {
        AppendMisfit(column, "", value, fields[column].type, error.message());
      }
    }
    ++rows;
    return fault.misfit_columns.empty();
  }

  // `path` leads from the column to the value.
  void AppendMisfit(uint32_t column, std::string_view path, const AvroValue& value, Type type,
                    std::string_view cause) {
    columns[column].builder().AppendNull();
    fault.AddMisfit(column, fields[column].name + std::string(path), DescribeAvroValue(value), type,
                    cause);
  }

  // Those that are wanted.
  std::vector<MessageField> fields;
  std::vector<AvroColumn> columns;

  AvroScanner scanner;
  size_t row_bytes = sizeof(int64_t);  // With its weight, and without its strings.
  size_t rows = 0;
  DecodeFault fault;
};

AvroDecoder::AvroDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                         AvroOptions options)
    : impl_(std::make_unique<Impl>(fields, wanted, std::move(options))) {}

AvroDecoder::~AvroDecoder() = default;

const DecodeFault* AvroDecoder::Add(std::string_view message) {
  if (const DecodeFault* broken = impl_->scanner.Scan(message)) return broken;
  return impl_->AppendRow() ? nullptr : &impl_->fault;
}

size_t AvroDecoder::bytes() const {
  size_t total = impl_->rows * impl_->row_bytes;
  for (AvroColumn& column : impl_->columns) total += column.builder().arena().bytes();
  return total;
}

Batch AvroDecoder::Finish() {
  impl_->scanner.EndBatch();
  const size_t rows = std::exchange(impl_->rows, 0);
  Batch batch;
  batch.weights.assign(rows, 1);
  batch.columns.reserve(impl_->columns.size());
  for (AvroColumn& column : impl_->columns) {
    ColumnBuilder& builder = column.builder();
    batch.columns.push_back(builder.Finish());
    builder = ColumnBuilder(builder.type(), rows);  // The next batch is likely to be as long.
  }
  return batch;
}

}  // namespace freshet
