#include "server/messages/chunk_builder.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>

#include "server/messages/formats.h"
#include "server/messages/future_records.h"
#include "server/messages/generated_column.h"
#include "server/messages/included_column.h"
#include "server/messages/ksql_record_format.h"
#include "server/messages/mapped_format.h"

namespace freshet {
namespace {

// Memory is measured again after messages of so many bytes, each counted as at least a few.
constexpr size_t kUnmeasuredBytes = 8192;
constexpr size_t kLeastMessageBytes = 128;

// On a delete that is half of a change of key.
constexpr std::string_view kNewKeyHeader = "__debezium.newkey";

using AnyFormat =
    std::variant<PlainFormat, UpsertFormat, DebeziumFormat, MappedFormat, KsqlRecordFormat>;

AnyFormat ChooseFormat(const Relation& source, const ColumnRoles& roles,
                       const MessageOptions& options, const SchemaLookup& lookup) {
  if (source.dialect == SqlDialect::kKsql)
    return AnyFormat(std::in_place_type<KsqlRecordFormat>, source, roles, lookup);
  if (options.mapping)
    return AnyFormat(std::in_place_type<MappedFormat>, source, roles, options, lookup);
  switch (source.feed.format) {
    case MessageFormat::kPlain:
      break;
    case MessageFormat::kUpsert:
      return AnyFormat(std::in_place_type<UpsertFormat>, roles, options, lookup);
    case MessageFormat::kDebezium:
      return AnyFormat(std::in_place_type<DebeziumFormat>, roles, options, lookup);
  }
  return AnyFormat(std::in_place_type<PlainFormat>, roles, options, lookup);
}

}  // namespace

struct ChunkBuilder::Impl {
  Impl(const Relation& source, std::span<const uint32_t> columns, const SchemaLookup& lookup)
      : wanted(columns.begin(), columns.end()),
        options(ParseMessageOptions(source)),
        roles(source, columns, options.mapping),
        future(source, columns),
        format(ChooseFormat(source, roles, options, lookup)),
        needs{.key = source.feed.format != MessageFormat::kPlain,
              .headers = source.feed.format == MessageFormat::kDebezium} {
    if (options.mapping) needs = {.key = options.key_is_stated};
    if (const auto* records = std::get_if<KsqlRecordFormat>(&format)) needs = records->needs();
    included.reserve(roles.included.size());
    for (const uint32_t column : roles.included) {
      included.emplace_back(FieldOfColumn(source, column), *source.columns[column].included,
                            options.value.timestamp_unit,
                            options.mapping ? options.mapping->time_zone : "");
      included.back().AddNeeds(needs);
    }
    generated.reserve(roles.generated.size());
    for (const uint32_t column : roles.generated) {
      generated.emplace_back(source, column);
      keeps_records = keeps_records || generated.back().shows_record();
    }
  }

  // Adds what the format does not, to a row that it has added.
  void CompleteRow(const Message& message, bool deletes) {
    const auto row = static_cast<uint32_t>(rows.offsets.size());
    rows.offsets.push_back(message.offset);
    for (size_t index = 0; index < included.size(); ++index) {
      const uint32_t column = roles.included[index];
      if (deletes && !roles.is_key[column]) {
        included[index].AddNull();
      } else if (const DecodeFault* fault = included[index].Add(message)) {
        faults.Add(message, row, *fault, {&column, 1});
      }
    }
    if (keeps_records)
      rows.records.push_back(record_bytes.Copy(message.value.substr(0, kKeptRecordBytes)));
  }

  // Of two rows from one message, the first deletes the old key, unless a mapping gave them.
  void Complete(const Message& message, Effect effect) {
    if (effect.lsn) NoteHalves(message, effect.rows, *effect.lsn);
    for (uint32_t row = 1; row < effect.rows; ++row)
      CompleteRow(message, /*deletes=*/!options.mapping);
    if (effect.rows > 0) {
      CompleteRow(message, effect.deletes);
      ends_with_delete = effect.deletes;
    }
    if (effect.truncates) {
      TakeRows();
      faults.ForgetRows();
      halves.clear();
      truncates = true;
    }
  }

  void NoteHalves(const Message& message, uint32_t count, int64_t lsn) {
    const bool announces =
        std::ranges::count(message.headers, kNewKeyHeader, &MessageHeader::name) > 0;
    const auto first = static_cast<uint32_t>(rows.offsets.size());
    for (uint32_t row = first; row < first + count; ++row) halves.push_back({row, lsn, announces});
  }

  void Measure() {
    unmeasured_bytes = 0;
    held_bytes = std::visit([](const auto& any) { return any.bytes(); }, format) + faults.bytes() +
                 record_bytes.bytes();
    for (IncludedColumn& column : included) held_bytes += column.bytes();
  }

  DecodedRows TakeRows() {
    DecodedRows taken = std::exchange(rows, {});
    rows.offsets.reserve(taken.offsets.size());
    taken.upserts = std::visit([](auto& any) { return any.Finish(); }, format);

    const std::vector<uint32_t> filled = FilledColumns(roles);
    std::vector<Column> columns(roles.is_key.size());
    for (size_t index = 0; index < filled.size(); ++index)
      columns[filled[index]] = std::move(taken.upserts.rows.columns[index]);
    for (size_t index = 0; index < included.size(); ++index)
      columns[roles.included[index]] = included[index].Finish();
    taken.upserts.rows.columns = std::move(columns);
    for (KeptValue& kept : taken.upserts.kept) kept.column = filled[kept.column];
    return taken;
  }

  std::vector<uint32_t> wanted;
  MessageOptions options;
  ColumnRoles roles;
  FutureRecords future;
  AnyFormat format;
  std::vector<IncludedColumn> included;
  std::vector<GeneratedColumn> generated;
  MessageNeeds needs;
  bool keeps_records = future.is_checked();

  // Of the chunk that is being built.
  DecodedRows rows;
  Arena record_bytes;
  FaultList faults;
  std::vector<KeyChangeHalf> halves;
  bool truncates = false;
  bool ends_with_delete = false;
  size_t message_bytes = 0;
  size_t unmeasured_bytes = 0;
  size_t held_bytes = 0;
};

ChunkBuilder::ChunkBuilder(const Relation& source, std::span<const uint32_t> columns,
                           const SchemaLookup& lookup)
    : impl_(std::make_unique<Impl>(source, columns, lookup)) {}

ChunkBuilder::~ChunkBuilder() = default;

MessageNeeds ChunkBuilder::needs() const { return impl_->needs; }

void ChunkBuilder::UseHeader(std::span<const std::string> header, char delimiter) {
  Impl& self = *impl_;
  self.options.value.header.assign(header.begin(), header.end());
  self.options.value.delimiter = delimiter;
  self.format.emplace<PlainFormat>(self.roles, self.options, SchemaLookup());
}

void ChunkBuilder::Add(const Message& message) {
  Impl& self = *impl_;
  const auto row = static_cast<uint32_t>(self.rows.offsets.size());
  self.Complete(message, std::visit([&](auto& any) { return any.Add(message, row, self.faults); },
                                    self.format));
  const size_t bytes = message.value.size() + (message.key ? message.key->size() : 0);
  self.message_bytes += bytes;
  self.unmeasured_bytes += std::max(bytes, kLeastMessageBytes);
  const bool may_hold_headers = !message.headers.empty() && self.needs.headers;
  if (self.unmeasured_bytes >= kUnmeasuredBytes || may_hold_headers) self.Measure();
}

bool ChunkBuilder::full() const {
  // A delete may be the first half of a change of key, whose second takes values from its row.
  const size_t scale = impl_->ends_with_delete ? 2 : 1;
  return impl_->rows.offsets.size() >= scale * kBatchRows ||
         impl_->held_bytes >= scale * kBatchBytes;
}

SourceChunk ChunkBuilder::Finish() {
  Impl& self = *impl_;
  DecodedRows rows = self.TakeRows();
  for (const GeneratedColumn& column : self.generated) column.Compute(rows, self.faults);
  self.future.Check(rows, self.faults);
  std::ranges::stable_sort(rows.upserts.kept, {}, &KeptValue::row);

  SourceChunk chunk{.offsets = std::move(rows.offsets),
                    .message_bytes = std::exchange(self.message_bytes, 0),
                    .kept = std::move(rows.upserts.kept),
                    .halves = std::exchange(self.halves, {}),
                    .truncates = std::exchange(self.truncates, false)};
  chunk.rows.weights = std::move(rows.upserts.rows.weights);
  if (self.options.mapping) std::ranges::fill(chunk.rows.weights, 1);
  chunk.rows.columns.reserve(self.wanted.size());
  for (const uint32_t column : self.wanted)
    chunk.rows.columns.push_back(rows.upserts.rows.columns[column]);
  self.faults.MoveTo(chunk, self.wanted);
  self.record_bytes = {};
  self.ends_with_delete = false;
  self.unmeasured_bytes = 0;
  self.held_bytes = 0;
  return chunk;
}

}  // namespace freshet
