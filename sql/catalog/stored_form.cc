// The stored form of a relation: a format version, the definition, and a checksum of both.
//
// Integers and enums are varints, a list has its length before it, and an optional value a flag.
// Constants are in the binary format of PostgreSQL's protocol, and functions go by name and
// parameter types, so the bytes depend on nothing that a later build may lay out differently.
//
// Transfer lists a struct's fields once, for both a Writer and a Reader.
#include <fmt/core.h>
#include <xxhash.h>

#include <concepts>
#include <limits>
#include <type_traits>
#include <utility>

#include "sql/catalog/relation.h"
#include "sql/catalog/stored_plan.h"
#include "sql/functions/registry.h"
#include "sql/types/binary_format.h"
#include "sql/types/sql_error.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace stored {
namespace {

// In place of a modifier, it tells int2vector and oidvector from plain arrays.
constexpr int32_t kVectorMark = -2;

// A later version only adds fields, which an earlier one leaves at their defaults.
constexpr uint8_t kFormatVersion = 4;
constexpr size_t kChecksumBytes = sizeof(uint64_t);

// Of plan nodes and expressions together. Writing obeys it too, so what is stored can be read.
constexpr size_t kMaxStoredDepth = 5000;

[[noreturn]] void ThrowDamaged(std::string_view cause) {
  throw SqlError(SqlState::kDataCorrupted,
                 fmt::format("could not read a stored relation: {}", cause));
}

using stored::Transfer;

void Transfer(auto& io, Of<Sequence> auto& sequence) {
  io(sequence.id, sequence.kind, sequence.name, sequence.start, sequence.increment);
}
void Transfer(auto& io, Of<Inclusion> auto& inclusion) {
  io(inclusion.part, inclusion.header);
  if (io.version() >= 4) io(inclusion.is_written);
}
void Transfer(auto& io, Of<Feed> auto& feed) {
  io(feed.kind, feed.format, feed.encoding, feed.key_encoding);
  io(feed.source, feed.upstream_table, feed.generation, feed.found);
  io(feed.mode, feed.key, feed.sends_snapshot);
  if (io.version() >= 4) io(feed.job_id, feed.job_name);
}
void Transfer(auto& io, Of<ColumnDefinition> auto& column) {
  io(column.name, column.type, column.not_null, column.default_value, column.hidden);
  io(column.sequence, column.generated);
  if (io.version() < 2) return;
  io(column.comment);
  io(column.default_oid);
  if (io.version() < 3) return;
  io(column.included);
}
void Transfer(auto& io, Of<CheckConstraint> auto& check) {
  io(check.name, check.condition);
  if (io.version() < 2) return;
  io(check.oid);
  if (io.version() < 3) return;
  io(check.validated);
}
void Transfer(auto& io, Of<SequenceDefinition> auto& sequence) {
  io(sequence.type, sequence.start, sequence.increment, sequence.min, sequence.max, sequence.cache);
  io(sequence.cycles, sequence.table, sequence.column, sequence.counter);
  io(sequence.origin.value, sequence.origin.is_called);
}
void Transfer(auto& io, Of<ForeignKey> auto& key) {
  io(key.id, key.name, key.columns, key.parent, key.parent_columns, key.parent_key);
  io(key.match_full, key.on_update, key.on_delete, key.cleared, key.deferral, key.validated);
}
void Transfer(auto& io, Of<IndexDefinition> auto& index) {
  io(index.parent, index.columns, index.declared, index.predicate);
  io(index.unique, index.nulls_distinct, index.is_constraint);
  if (io.version() < 2) return;
  io(index.operator_classes);
}
void Transfer(auto& io, Of<Mention> auto& mention) {
  io(mention.begin, mention.end, mention.place, mention.relation, mention.name, mention.columns);
}
void Transfer(auto& io, Of<PartOids> auto& oids) {
  io(oids.row_type, oids.array_type, oids.key_index, oids.constraint, oids.rule);
  io(oids.type_class, oids.labels);
}
void Transfer(auto& io, Of<Grant> auto& grant) {
  io(grant.grantee, grant.grantor, grant.privileges, grant.grantable);
}
void Transfer(auto& io, Of<Membership> auto& membership) {
  io(membership.role, membership.grantor, membership.admin_option);
}
void Transfer(auto& io, Of<StoredSetting> auto& setting) {
  io(setting.database, setting.name, setting.value);
}
void Transfer(auto& io, Of<RoleDefinition> auto& role) {
  io(role.superuser, role.inherit, role.create_role, role.create_database, role.login);
  io(role.replication, role.bypass_row_security, role.connection_limit);
  io(role.verifier, role.valid_until, role.member_of);
}
void Transfer(auto& io, Of<DefaultGrants> auto& defaults) {
  io(defaults.id, defaults.role, defaults.schema, defaults.object_class, defaults.grants);
}
void Transfer(auto& io, Of<DatabaseDefinition> auto& database) {
  io(database.allow_connections, database.is_template, database.connection_limit);
  io(database.default_grants);
}
void Transfer(auto& io, Of<Watermark> auto& watermark) {
  io(watermark.column, watermark.value);
  io(watermark.idle_timeout_ms, watermark.max_ahead_ms, watermark.follows_clock);
}
void Transfer(auto& io, Of<Timing> auto& timing) {
  io(timing.watermark, timing.retention_ms, timing.emission, timing.state_ttl_ms, timing.timeline);
}
void Transfer(auto& io, Of<Relation> auto& relation) {
  io(relation.id, relation.kind, relation.schema, relation.name, relation.columns, relation.layout);
  io(relation.sql, relation.plan, relation.depends_on, relation.options, relation.start);
  io(relation.key_name, relation.checks, relation.index, relation.type);
  if (io.version() < 2) return;
  io(relation.database, relation.owner);
  io(relation.grants, relation.role, relation.database_options, relation.settings);
  io(relation.comment, relation.constraint_comments, relation.key_index_comment, relation.mentions);
  io(relation.temporary);
  io(relation.foreign_keys, relation.sequence, relation.storage_parameters, relation.unlogged);
  io(relation.redefined);
  io(relation.oids);
  if (io.version() < 3) return;
  io(relation.feed, relation.sealed, relation.references, relation.retain_history_ms);
  if (io.version() < 4) return;
  io(relation.timing, relation.dialect);
}

class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  static uint8_t version() { return kFormatVersion; }
  void operator()(const auto&... fields) { (Write(fields), ...); }

  template <typename... Nodes, typename... Tagged>
  void Variant(const std::variant<Nodes...>& node, Tags<Tagged...>) {
    static_assert(sizeof...(Nodes) == sizeof...(Tagged), "every alternative needs a tag");
    uint8_t tag = 0;
    (WriteIfHeld(std::get_if<Tagged>(&node), tag++), ...);
  }

  void Enter() {
    if (++depth_ <= kMaxStoredDepth) return;
    throw SqlError(SqlState::kStatementTooComplex,
                   fmt::format("definition is nested more than {} levels deep", kMaxStoredDepth));
  }
  void Leave() { --depth_; }

 private:
  void WriteIfHeld(const auto* alternative, uint8_t tag) {
    if (alternative != nullptr) (*this)(tag, *alternative);
  }

  template <typename T>
  void Write(const T& value) {
    if constexpr (std::is_signed_v<T>) {
      AppendVarint(ZigZag(value), out_);
    } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
      AppendVarint(static_cast<uint64_t>(value), out_);
    } else {
      Transfer(*this, value);
    }
  }

  void Write(const std::string& text) { AppendSized(text, out_); }

  template <typename T>
  void Write(const std::optional<T>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }

  template <typename T>
  void Write(const std::shared_ptr<const T>& value) {
    Write(value != nullptr);
    if (value) Write(*value);
  }

  template <typename T>
  void Write(const std::vector<T>& items) {
    Write(items.size());
    for (const T& item : items) Write(item);
  }

  template <typename Key, typename Mapped>
  void Write(const std::map<Key, Mapped>& entries) {
    Write(entries.size());
    for (const auto& [key, mapped] : entries) (*this)(key, mapped);
  }

  // A type carries its details with it, so reading it needs no catalog.
  void Write(const Type& type) {
    Enter();
    (*this)(type.id, IsVectorType(type) ? kVectorMark : type.modifier);
    if (type.id == TypeId::kArray) {
      Write(ElementType(type));
    } else if (type.id == TypeId::kMap) {
      (*this)(MapKeyType(type), MapValueType(type));
    } else if (type.id == TypeId::kRecord) {
      const std::span<const RecordField> fields = RecordFields(type);
      (*this)(std::vector(fields.begin(), fields.end()), DeclarationOf(type));
    } else if (type.id == TypeId::kEnum) {
      const std::span<const std::string> labels = EnumLabels(type);
      (*this)(std::vector(labels.begin(), labels.end()), DeclarationOf(type));
    }
    Leave();
  }

  void Write(const Constant& constant) {
    std::optional<std::string> bytes;
    if (!constant.value.is_null()) AppendBinary(constant.value.column(), 0, bytes.emplace());
    (*this)(constant.value.type(), bytes);
  }

  void Write(const Call& call) { (*this)(call.function->name, ParameterIds(*call.function)); }

  std::string& out_;
  size_t depth_ = 0;
};

// The greatest value of each stored enum that this build knows.
constexpr TypeId Greatest(TypeId) { return TypeId::kRegRole; }
constexpr Form Greatest(Form) { return Form::kVariable; }
constexpr AggregateKind Greatest(AggregateKind) { return AggregateKind::kCollect; }
constexpr JoinKind Greatest(JoinKind) { return JoinKind::kMark; }
constexpr WindowFunction Greatest(WindowFunction) { return WindowFunction::kAggregate; }
constexpr FrameUnit Greatest(FrameUnit) { return FrameUnit::kGroups; }
constexpr FrameEdge Greatest(FrameEdge) { return FrameEdge::kUnboundedFollowing; }
constexpr FrameExclusion Greatest(FrameExclusion) { return FrameExclusion::kTies; }
constexpr SharedId Greatest(SharedId) { return SharedId{UINT32_MAX}; }
constexpr Arrangement Greatest(Arrangement) { return Arrangement::kSystem; }
constexpr RelationKind Greatest(RelationKind) { return RelationKind::kConnection; }
constexpr FeedKind Greatest(FeedKind) { return FeedKind::kTableSink; }
constexpr SinkMode Greatest(SinkMode) { return SinkMode::kChangelog; }
constexpr MessageFormat Greatest(MessageFormat) { return MessageFormat::kDebezium; }
constexpr MessageEncoding Greatest(MessageEncoding) { return MessageEncoding::kProtobuf; }
constexpr MessagePart Greatest(MessagePart) { return MessagePart::kWindowEnd; }
constexpr SequenceKind Greatest(SequenceKind) { return SequenceKind::kIdentityAlways; }
constexpr ReferentialAction Greatest(ReferentialAction) { return ReferentialAction::kSetDefault; }
constexpr Deferral Greatest(Deferral) { return Deferral::kInitiallyDeferred; }
constexpr Mention::Place Greatest(Mention::Place) { return Mention::Place::kAfterTableKeyword; }
constexpr TimeRole Greatest(TimeRole) { return TimeRole::kSessionEnd; }
constexpr StampKind Greatest(StampKind) { return StampKind::kProcessingTime; }
constexpr TermKind Greatest(TermKind) { return TermKind::kAggregate; }
constexpr AfterMatch Greatest(AfterMatch) { return AfterMatch::kToLast; }
constexpr RecordJoin::Kind Greatest(RecordJoin::Kind) { return RecordJoin::Kind::kForeignKey; }
constexpr RecordAggregateKind Greatest(RecordAggregateKind) {
  return RecordAggregateKind::kOnlyValue;
}
constexpr Emission Greatest(Emission) { return Emission::kTimeOperatorsOnClose; }
constexpr SqlDialect Greatest(SqlDialect) { return SqlDialect::kKsql; }
constexpr FrontierId Greatest(FrontierId) { return FrontierId{UINT32_MAX}; }
constexpr RelationId Greatest(RelationId) { return RelationId{UINT32_MAX}; }
constexpr OperatorId Greatest(OperatorId) { return OperatorId{UINT16_MAX}; }
template <std::unsigned_integral T>
constexpr T Greatest(T) {
  return std::numeric_limits<T>::max();
}

class Reader {
 public:
  Reader(std::string_view bytes, uint8_t version) : rest_(bytes), version_(version) {}

  uint8_t version() const { return version_; }
  bool at_end() const { return rest_.empty(); }
  void operator()(auto&... fields) { (Read(fields), ...); }

  template <typename Node, typename... Tagged>
  void Variant(Node& node, Tags<Tagged...>) {
    const uint64_t tag = ReadUpTo(sizeof...(Tagged) - 1);
    uint64_t place = 0;
    (ReadIfTagged<Tagged>(node, tag == place++), ...);
  }

  void Enter() {
    if (++depth_ > kMaxStoredDepth) ThrowDamaged("it is nested too deeply");
  }
  void Leave() { --depth_; }

 private:
  template <typename Alternative>
  void ReadIfTagged(auto& node, bool is_tagged) {
    if (!is_tagged) return;
    if constexpr (std::same_as<Alternative, Constant>) {
      node = Constant{ReadValue()};
    } else {
      Read(node.template emplace<Alternative>());
    }
  }

  std::string_view Take(size_t size) {
    if (size > rest_.size()) ThrowDamaged("it ends too early");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint64_t ReadUpTo(uint64_t greatest) {
    uint64_t value = 0;
    for (size_t shift = 0; shift < 7 * kMaxVarintBytes; shift += 7) {
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (value > greatest) break;
      if (byte < 0x80) return value;
    }
    ThrowDamaged("a number or tag is out of range");
  }

  // Every item takes at least a byte.
  size_t ReadLength() { return ReadUpTo(rest_.size()); }

  template <typename T>
  void Read(T& value) {
    if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(UnZigZag(ReadUpTo(Greatest(std::make_unsigned_t<T>()))));
    } else if constexpr (std::is_unsigned_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(ReadUpTo(static_cast<uint64_t>(Greatest(T()))));
    } else {
      Transfer(*this, value);
    }
  }

  void Read(std::string& text) { text = Take(ReadLength()); }

  template <typename T>
  void Read(std::optional<T>& value) {
    if (ReadUpTo(1) == 1) Read(value.emplace());
  }

  template <typename T>
  void Read(std::shared_ptr<const T>& value) {
    if (ReadUpTo(1) == 1) value = std::make_shared<const T>(Next<T>());
  }

  template <typename T>
  void Read(std::vector<T>& items) {
    for (size_t count = ReadLength(); count > 0; --count) Read(items.emplace_back());
  }

  template <typename Key, typename Mapped>
  void Read(std::map<Key, Mapped>& entries) {
    for (size_t count = ReadLength(); count > 0; --count) {
      Key key{};
      Read(key);
      Read(entries[key]);
    }
  }

  template <typename T>
  T Next() {
    T value;
    Read(value);
    return value;
  }

  void Read(Type& type) {
    Enter();
    (*this)(type.id, type.modifier);
    if (type.id == TypeId::kArray && type.modifier == kVectorMark) {
      type = Next<Type>() == TypeId::kOid ? OidVectorType() : Int2VectorType();
    } else if (type.id == TypeId::kArray) {
      type = ArrayType(Next<Type>());
    } else if (type.id == TypeId::kMap) {
      const auto key = Next<Type>();
      type = MapType(key, Next<Type>());
    } else if (type.id == TypeId::kRecord) {
      auto fields = Next<std::vector<RecordField>>();
      type = RecordType(std::move(fields), Next<TypeDeclaration>());
    } else if (type.id == TypeId::kEnum) {
      auto labels = Next<std::vector<std::string>>();
      type = EnumType(std::move(labels), Next<TypeDeclaration>());
    }
    Leave();
  }

  Value ReadValue() {
    Type type;
    std::optional<std::string> bytes;
    (*this)(type, bytes);
    if (!bytes) return Value::Null(type);
    try {
      return ParseBinary(*bytes, type);
    } catch (const SqlError& error) {
      ThrowDamaged(error.message());
    }
  }

  void Read(Call& call) {
    std::string name;
    std::vector<TypeId> parameters;
    (*this)(name, parameters);
    call.function = BuiltinFunctions().Find(name, parameters);
    if (call.function == nullptr)
      ThrowDamaged(fmt::format("it calls a function \"{}\" that does not exist", name));
  }

  std::string_view rest_;
  uint8_t version_;
  size_t depth_ = 0;
};

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace
}  // namespace stored

std::string SerializeRelation(const Relation& relation) {
  std::string bytes(1, static_cast<char>(stored::kFormatVersion));
  stored::Writer write(bytes);
  write(relation);
  AppendBigEndian(stored::Checksum(bytes), bytes);
  return bytes;
}

Relation DeserializeRelation(std::string_view bytes) {
  if (bytes.size() <= stored::kChecksumBytes) stored::ThrowDamaged("it ends too early");
  const auto version = static_cast<uint8_t>(bytes[0]);
  if (version == 0 || version > stored::kFormatVersion) {
    stored::ThrowDamaged(fmt::format("its format is version {}, and this server reads up to {}",
                                     version, stored::kFormatVersion));
  }
  const std::string_view checked = bytes.substr(0, bytes.size() - stored::kChecksumBytes);
  if (stored::Checksum(checked) != ReadBigEndian(bytes.data() + checked.size()))
    stored::ThrowDamaged("its checksum does not match");

  Relation relation;
  stored::Reader read(checked.substr(1), version);
  read(relation);
  if (!read.at_end()) stored::ThrowDamaged("there are bytes after its end");
  if (version < 3 && relation.kind == RelationKind::kSource)
    relation.feed.kind = FeedKind::kMessages;
  return relation;
}

}  // namespace freshet
