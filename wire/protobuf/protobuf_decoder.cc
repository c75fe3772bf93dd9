#include "wire/protobuf/protobuf_decoder.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "wire/protobuf/field_matching.h"
#include "wire/protobuf/proto_column.h"
#include "wire/protobuf/protobuf_frame.h"

namespace freshet {
namespace {

constexpr size_t kMaxProtobufMessageBytes = size_t{64} << 20;

// Past either of these, all that was learned from the registry is forgotten.
constexpr size_t kMaxKeptWriters = 1024;  // Schemas, and the message types in use.
constexpr size_t kMaxKeptSchemaBytes = size_t{16} << 20;

// A writer's message type, and how each wanted column is read from it.
struct ProtoPlan {
  const ProtoMessage* type = nullptr;
  std::vector<ProtoBinding> bindings;
};

struct ProtoWriter {
  std::optional<ProtobufSchema> schema;
  std::string problem;  // Why there is none.
  std::map<const ProtoMessage*, ProtoPlan> plans;
};

ProtoWriter WriterOf(const RegisteredSchema& registered, int32_t id) {
  if (registered.kind != SchemaKind::kProtobuf) {
    return {.problem = fmt::format("its schema {} is for {}, not Protobuf", id,
                                   registered.kind == SchemaKind::kAvro ? "Avro" : "JSON")};
  }
  try {
    return {.schema = ProtobufSchema(registered.text, registered.references)};
  } catch (const SqlError& error) {
    return {.problem = fmt::format("its schema {} cannot be used: {}", id, error.message())};
  }
}

bool LooksLikeJsonText(std::string_view message) {
  const size_t first = message.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return false;
  const char last = message[message.find_last_not_of(" \t\r\n")];
  return (message[first] == '{' && last == '}') || (message[first] == '[' && last == ']');
}

constexpr std::string_view kLikeJsonHint = "it looks like JSON, which needs ENCODE JSON";

std::string DescribeBareFault(std::string_view message, const std::string& cause) {
  if (const std::optional<int32_t> id = TakeSchemaId(message)) {
    return fmt::format(
        "it looks framed for a schema registry, with id {}, but the source has an inline schema; "
        "set schema.registry instead",
        *id);
  }
  return LooksLikeJsonText(message) ? std::string(kLikeJsonHint) : cause;
}

}  // namespace

// A message is first sorted by field, and only one that proves whole is converted, so nothing is
// ever taken back. What is inside a field is read only for a column, and can spoil only that.
struct ProtobufDecoder::Impl {
  Impl(std::span<const MessageField> message_fields, std::span<const uint32_t> wanted_fields,
       std::optional<TimestampUnit> unit)
      : fields(message_fields.begin(), message_fields.end()),
        wanted(wanted_fields.begin(), wanted_fields.end()) {
    columns.reserve(wanted.size());
    for (uint32_t column = 0; column < wanted.size(); ++column) {
      const MessageField& field = fields[wanted[column]];
      columns.emplace_back(field.type, unit);
      row_bytes += ValueWidth(field.type.id);
      if (field.not_null) not_null_columns.push_back(column);
    }
  }

  ProtoPlan Compile(const ProtoMessage& type) const {
    const auto places = MatchProtoFields(type, fields);
    ProtoPlan compiled = {.type = &type};
    compiled.bindings.reserve(wanted.size());
    for (const uint32_t index : wanted)
      compiled.bindings.push_back(BindProtoField(type, places[index], fields[index].type));
    return compiled;
  }

  const DecodeFault* Broken(std::string_view cause) {
    fault = {.message = fmt::format("invalid Protobuf message: {}", cause)};
    return &fault;
  }

  // Null if the registry has no such schema.
  ProtoWriter* FindWriter(int32_t id) {
    if (const auto kept = writers.find(id); kept != writers.end()) return &kept->second;
    if (missing_ids.contains(id)) return nullptr;
    const std::optional<RegisteredSchema> registered = lookup(id);
    if (!registered) {
      if (missing_ids.size() < kMaxKeptWriters) missing_ids.insert(id);
      return nullptr;
    }
    ++kept_writers;
    kept_schema_bytes += registered->text.size();
    for (const ReferencedSchema& reference : registered->references)
      kept_schema_bytes += reference.text.size();
    return &writers.emplace(id, WriterOf(*registered, id)).first->second;
  }

  // For a message whose frame is not that of the last. Sets `frame` and `plan`, or gives a fault.
  const DecodeFault* FollowFrame(std::string_view message) {
    frame.clear();
    if (kept_writers > kMaxKeptWriters || kept_schema_bytes > kMaxKeptSchemaBytes) {
      writers.clear();
      kept_writers = kept_schema_bytes = 0;
    }
    std::string_view payload = message;
    const std::optional<int32_t> id = TakeSchemaId(payload);
    if (!id) {
      if (LooksLikeJsonText(message)) return Broken(kLikeJsonHint);
      return Broken(
          "it does not start with a schema registry's frame; bare messages need an inline schema");
    }
    ProtoWriter* writer = FindWriter(*id);
    if (writer == nullptr) return Broken(fmt::format("the registry has no schema {}", *id));
    if (!writer->schema) return Broken(writer->problem);
    try {
      TakeMessageIndexes(payload, indexes);
    } catch (const SqlError&) {
      return Broken("its frame has no valid message indexes");
    }
    const ProtoMessage* type = writer->schema->MessageAt(indexes);
    if (type == nullptr)
      return Broken(fmt::format("its frame's indexes lead to no message of schema {}", *id));

    auto kept = writer->plans.find(type);
    if (kept == writer->plans.end()) {
      kept = writer->plans.emplace(type, Compile(*type)).first;
      ++kept_writers;
    }
    plan = &kept->second;
    frame = message.substr(0, message.size() - payload.size());
    return nullptr;
  }

  // False if a value does not fit.
  bool AppendRow() {
    fault.misfit_columns.clear();
    const ProtoBinding* binding = plan->bindings.data();
    for (ProtoColumn& column : columns) {
      try {
        column.Append(*binding++, values);
      } catch (const ProtoMisfit& misfit) {
        column.builder().AppendNull();
        NoteMisfit(static_cast<uint32_t>(&column - columns.data()), misfit.path, misfit.value,
                   misfit.type, misfit.message());
      }
    }
    for (const uint32_t column : not_null_columns) {
      if (columns[column].TakeHasNull())
        NoteMisfit(column, "", "null", columns[column].builder().type(), "the column is NOT NULL");
    }
    ++rows;
    return fault.misfit_columns.empty();
  }

  void NoteMisfit(uint32_t column, const std::string& path, std::string_view value, Type type,
                  std::string_view cause) {
    fault.AddMisfit(column, fields[wanted[column]].name + path, value, type, cause);
  }

  std::vector<MessageField> fields;
  std::vector<uint32_t> wanted;
  std::vector<ProtoColumn> columns;
  std::vector<uint32_t> not_null_columns;
  size_t row_bytes = sizeof(int64_t);  // With its weight, and without its strings.
  size_t rows = 0;

  SchemaLookup lookup;  // Without one, messages are bare and `writers` has the one schema.
  std::map<int32_t, ProtoWriter> writers;
  size_t kept_writers = 0;
  size_t kept_schema_bytes = 0;
  std::set<int32_t> missing_ids;  // For one batch, as the registry may come to have them.

  std::string frame;  // The last that was followed, or empty.
  const ProtoPlan* plan = nullptr;
  FieldValues values;
  std::vector<int32_t> indexes;
  DecodeFault fault;
};

ProtobufDecoder::ProtobufDecoder(std::span<const MessageField> fields,
                                 std::span<const uint32_t> wanted, const ProtobufSchema& schema,
                                 std::string_view message_name, std::optional<TimestampUnit> unit)
    : impl_(std::make_unique<Impl>(fields, wanted, unit)) {
  const ProtoMessage& type = schema.Message(message_name);
  ProtoWriter& writer = impl_->writers[0];
  writer.schema = schema;
  impl_->plan = &(writer.plans[&type] = impl_->Compile(type));
}

ProtobufDecoder::ProtobufDecoder(std::span<const MessageField> fields,
                                 std::span<const uint32_t> wanted, SchemaLookup lookup,
                                 std::optional<TimestampUnit> unit)
    : impl_(std::make_unique<Impl>(fields, wanted, unit)) {
  impl_->lookup = std::move(lookup);
}

ProtobufDecoder::~ProtobufDecoder() = default;

const DecodeFault* ProtobufDecoder::Add(std::string_view message) {
  Impl& self = *impl_;
  if (message.size() > kMaxProtobufMessageBytes)
    return self.Broken(fmt::format("it is larger than {} MB", kMaxProtobufMessageBytes >> 20));
  if (self.lookup && (self.frame.empty() || !message.starts_with(self.frame))) {
    if (const DecodeFault* fault = self.FollowFrame(message)) return fault;
  }
  try {
    self.values.Read(*self.plan->type, message.substr(self.frame.size()));
  } catch (const SqlError& error) {
    return self.Broken(self.lookup ? error.message() : DescribeBareFault(message, error.message()));
  }
  return self.AppendRow() ? nullptr : &self.fault;
}

size_t ProtobufDecoder::bytes() const {
  size_t total = impl_->rows * impl_->row_bytes;
  for (ProtoColumn& column : impl_->columns) total += column.builder().arena().bytes();
  return total;
}

Batch ProtobufDecoder::Finish() {
  impl_->missing_ids.clear();
  const size_t rows = std::exchange(impl_->rows, 0);
  Batch batch;
  batch.weights.assign(rows, 1);
  batch.columns.reserve(impl_->columns.size());
  for (ProtoColumn& column : impl_->columns) {
    ColumnBuilder& builder = column.builder();
    batch.columns.push_back(builder.Finish());
    builder = ColumnBuilder(builder.type(), rows);  // The next batch is likely to be as long.
  }
  return batch;
}

}  // namespace freshet
