#include "wire/formats/csv_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "sql/types/sql_error.h"
#include "wire/copy/likely_cause.h"
#include "wire/formats/csv_record.h"
#include "wire/formats/text_column.h"

namespace freshet {
namespace {

// Programs that quote every value write "" for NULL too.
bool HasBlankValue(TypeId id) {
  return id == TypeId::kText || id == TypeId::kVarchar || id == TypeId::kChar ||
         id == TypeId::kName || id == TypeId::kByteChar || id == TypeId::kEnum;
}

}  // namespace

struct CsvDecoder::Impl {
  struct Target {
    MessageField field;
    std::optional<uint32_t> place;  // Among a record's values.
    TextColumn column;
  };

  Impl(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
       const CsvOptions& options)
      : splitter(options),
        delimiter(options.delimiter),
        has_header(!options.header.empty()),
        width(has_header ? options.header.size() : fields.size()) {
    const std::vector<std::optional<uint32_t>> places = MatchHeader(fields, options.header);
    targets.reserve(wanted.size());
    for (const uint32_t index : wanted) {
      const MessageField& field = fields[index];
      targets.push_back({field, has_header ? places[index] : index, {field.type, options.unit}});
      row_bytes += ValueWidth(field.type.id);
    }
  }

  std::string DescribeCount(std::string_view message, std::span<const RecordValue> values) const {
    std::string problem =
        fmt::format("the record has {} value{}, and {} {}", values.size(),
                    values.size() == 1 ? "" : "s", has_header ? "the header has" : "needs", width);
    for (const Separator& other : kSeparators) {
      const auto count = static_cast<size_t>(std::ranges::count(message, other.byte));
      if (other.byte != delimiter && count > 0 && count + 1 == width) {
        return fmt::format("{}; they seem to be separated by {}, which takes delimiter = {}",
                           problem, other.name, other.literal);
      }
    }
    if (values.size() < width) return problem;
    if (values.back().text.empty()) return problem + "; it ends with a separator";
    return problem + "; a value that holds the separator must be in quotes";
  }

  void Append(uint32_t index, const RecordValue& value) {
    Target& target = targets[index];
    const MessageField& field = target.field;
    if (value.is_null || (!HasBlankValue(field.type.id) && TrimPadding(value.text).empty())) {
      target.column.builder().AppendNull();
      if (field.not_null)
        fault.AddMisfit(index, field.name, "null", field.type, "the column is NOT NULL");
      return;
    }
    try {
      target.column.Append(value.text);
    } catch (const SqlError& error) {
      target.column.builder().AppendNull();
      fault.AddMisfit(index, field.name, fmt::format("\"{}\"", value.text), field.type,
                      error.message());
    }
  }

  CsvSplitter splitter;
  char delimiter;
  bool has_header;
  size_t width;
  std::vector<Target> targets;
  size_t row_bytes = sizeof(int64_t);  // With its weight, and without its strings.
  size_t rows = 0;
  DecodeFault fault;
};

CsvDecoder::CsvDecoder(std::span<const MessageField> fields, std::span<const uint32_t> wanted,
                       const CsvOptions& options)
    : impl_(std::make_unique<Impl>(fields, wanted, options)) {}

CsvDecoder::~CsvDecoder() = default;

const DecodeFault* CsvDecoder::Add(std::string_view message) {
  Impl& self = *impl_;
  self.fault.misfit_columns.clear();
  std::span<const RecordValue> values;
  try {
    values = self.splitter.Split(message);
  } catch (const SqlError& error) {
    self.fault.message = "invalid CSV: " + error.message();
    return &self.fault;
  }
  if (values.size() != self.width) {
    self.fault.message = self.DescribeCount(message, values);
    return &self.fault;
  }
  for (uint32_t index = 0; index < self.targets.size(); ++index) {
    const std::optional<uint32_t> place = self.targets[index].place;
    self.Append(index, place ? values[*place] : RecordValue{.is_null = true});
  }
  ++self.rows;
  return self.fault.misfit_columns.empty() ? nullptr : &self.fault;
}

size_t CsvDecoder::bytes() const {
  size_t total = impl_->rows * impl_->row_bytes;
  for (Impl::Target& target : impl_->targets) total += target.column.builder().arena().bytes();
  return total;
}

Batch CsvDecoder::Finish() {
  Batch batch;
  batch.weights.assign(std::exchange(impl_->rows, 0), 1);
  batch.columns.reserve(impl_->targets.size());
  for (Impl::Target& target : impl_->targets)
    batch.columns.push_back(target.column.builder().Finish());
  return batch;
}

}  // namespace freshet
