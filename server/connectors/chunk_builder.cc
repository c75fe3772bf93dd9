#include "server/connectors/chunk_builder.h"

#include <utility>
#include <vector>

namespace freshet {
namespace {

constexpr size_t kShownRecordBytes = 1024;

std::vector<MessageField> FieldsOf(const Relation& source) {
  std::vector<MessageField> fields;
  fields.reserve(source.columns.size());
  for (const ColumnDefinition& column : source.columns)
    fields.push_back({.name = column.name, .type = column.type, .not_null = column.not_null});
  return fields;
}

}  // namespace

ChunkBuilder::ChunkBuilder(const Relation& source, std::span<const uint32_t> columns,
                           std::optional<TimestampUnit> unit)
    : decoder_(FieldsOf(source), columns, unit) {}

void ChunkBuilder::AddFault(int64_t offset, std::string_view message, const DecodeFault& fault) {
  const auto row = static_cast<uint32_t>(chunk_.offsets.size());
  for (const uint32_t column : fault.misfit_columns) chunk_.misfits.push_back({row, column});
  if (!fault.misfit_columns.empty()) chunk_.offsets.push_back(offset);

  BadRecord bad{offset, fault.message, Excerpt(message, kShownRecordBytes)};
  fault_bytes_ += sizeof(bad) + bad.message.size() + bad.record.size();
  chunk_.bad_records.push_back(std::move(bad));
}

SourceChunk ChunkBuilder::Finish() {
  SourceChunk chunk = std::exchange(chunk_, {});
  chunk.rows = decoder_.Finish();
  chunk_.offsets.reserve(chunk.offsets.size());
  fault_bytes_ = 0;
  return chunk;
}

}  // namespace freshet
