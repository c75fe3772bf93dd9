#include "wire/debezium/debezium_decoder.h"

#include <utility>

#include "wire/debezium/json_changes.h"

namespace freshet {

struct DebeziumDecoder::Impl {
  JsonChanges changes;
};

DebeziumDecoder::DebeziumDecoder(std::span<const MessageField> fields,
                                 std::span<const uint32_t> key, std::optional<TimestampUnit> unit)
    : impl_(new Impl{{fields, key, unit}}) {}

DebeziumDecoder::DebeziumDecoder(std::span<const MessageField>, std::span<const uint32_t>,
                                 SchemaLookup) {
  throw SqlError(SqlState::kFeatureNotSupported, "FORMAT DEBEZIUM ENCODE AVRO is not supported");
}

DebeziumDecoder::~DebeziumDecoder() = default;

DebeziumOutcome DebeziumDecoder::Add(std::string_view key, std::string_view value) {
  return impl_->changes.Add(key, value);
}

bool DebeziumDecoder::ends_with_delete() const { return impl_->changes.ends_with_delete(); }

size_t DebeziumDecoder::bytes() const { return impl_->changes.bytes(); }

Upserts DebeziumDecoder::Finish() { return impl_->changes.Finish(); }

}  // namespace freshet
