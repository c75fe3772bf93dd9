#include "server/messages/ksql_decoder.h"

#include <algorithm>
#include <utility>

#include "server/messages/formats.h"
#include "sql/types/record.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

bool IsJsonEncoding(TopicEncoding encoding) {
  return encoding == TopicEncoding::kJson || encoding == TopicEncoding::kJsonSchema;
}

std::vector<bool> WantedFields(const KsqlPayload& payload, std::span<const uint32_t> wanted) {
  std::vector<bool> is_wanted;
  is_wanted.reserve(payload.columns.size());
  for (const uint32_t column : payload.columns)
    is_wanted.push_back(std::ranges::count(wanted, column) > 0);
  return is_wanted;
}

// Only ksqlDB's own decoders check a field that they are not asked for.
std::vector<uint32_t> DecodedFields(const KsqlPayload& payload, const std::vector<bool>& wanted) {
  const TopicEncoding encoding = payload.format.encoding;
  const bool checks_all = IsJsonEncoding(encoding) || encoding == TopicEncoding::kDelimited;
  const size_t count = payload.SpreadFields().size();
  std::vector<uint32_t> decoded;
  for (uint32_t field = 0; field < count; ++field) {
    if (!checks_all || wanted[field]) decoded.push_back(field);
  }
  return decoded;
}

}  // namespace

KsqlDecoder::KsqlDecoder(const KsqlPayload& payload, std::span<const uint32_t> wanted,
                         const SchemaLookup& lookup)
    : payload_(payload),
      is_json_(IsJsonEncoding(payload.format.encoding)),
      is_wanted_(WantedFields(payload, wanted)),
      decoded_(DecodedFields(payload, is_wanted_)),
      decoder_(Choose(payload, decoded_, lookup)) {
  static_assert(kNoRow == kNoPlace);
}

KsqlDecoder::AnyDecoder KsqlDecoder::Choose(const KsqlPayload& payload,
                                            std::span<const uint32_t> decoded,
                                            const SchemaLookup& lookup) {
  using std::in_place_type;
  constexpr TimestampUnit kUnit = TimestampUnit::kMillis;
  const TopicFormat& format = payload.format;
  const std::vector<MessageField> fields = payload.SpreadFields();
  if (IsJsonEncoding(format.encoding))
    return AnyDecoder(in_place_type<KsqlJsonDecoder>, fields, decoded, payload.is_wrapped);
  if (UsesRegistry(format.encoding) && !lookup)
    throw SqlError(SqlState::kInvalidParameterValue, "the format needs a schema registry");
  switch (format.encoding) {
    case TopicEncoding::kDelimited:
      return AnyDecoder(in_place_type<KsqlDelimitedDecoder>, fields, decoded, format.delimiter);
    case TopicEncoding::kAvro:
      return AnyDecoder(in_place_type<AvroDecoder>, fields, decoded,
                        AvroOptions{.lookup = lookup, .unit = kUnit});
    case TopicEncoding::kProtobuf:
      return AnyDecoder(in_place_type<ProtobufDecoder>, fields, decoded, lookup, kUnit);
    case TopicEncoding::kProtobufBare:
      return AnyDecoder(in_place_type<ProtobufDecoder>, fields, decoded,
                        ProtobufSchema(payload.OwnSchema().text), "", kUnit);
    default:
      return AnyDecoder(in_place_type<RawDecoder>, fields, decoded, std::endian::big);
  }
}

const DecodeFault* KsqlDecoder::Read(std::string_view payload) {
  if (is_json_) {
    TakeSchemaId(
        payload);  // JSON can be read without its schema, and never starts as a frame does.
    if (payload_.is_wrapped && payload == "null") {
      ReadNull();
      return nullptr;
    }
  }
  const DecodeFault* fault =
      std::visit([payload](auto& any) { return any.Add(payload); }, decoder_);
  if (!IsBroken(fault)) place_ = decoded_rows_++;
  return fault;
}

size_t KsqlDecoder::bytes() const {
  return std::visit([](const auto& any) { return any.bytes(); }, decoder_);
}

void KsqlDecoder::Finish(std::vector<Column>& columns) {
  const Batch rows = std::visit([](auto& any) { return any.Finish(); }, decoder_);
  const auto give = [&](uint32_t field, const Column& values) {
    columns[payload_.columns[field]] = GatherPlaces(values, places_);
  };
  if (!payload_.is_spread()) {
    for (size_t index = 0; index < decoded_.size(); ++index) {
      if (is_wanted_[decoded_[index]]) give(decoded_[index], rows.columns[index]);
    }
  } else if (is_wanted_.front()) {
    give(0, RecordsOf(rows.columns, rows.size(), payload_.type()));
  }
  places_.clear();
  decoded_rows_ = 0;
}

}  // namespace freshet
