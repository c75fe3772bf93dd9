#include "sql/catalog/ksql.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "sql/plan/expressions.h"

namespace freshet {
namespace {

using Found = std::map<std::string, std::string>;

constexpr std::string_view kKsqlFieldPrefix = "ksql.";

class KsqlFieldWriter {
 public:
  explicit KsqlFieldWriter(Found& found) : found_(found) {}

  void operator()(const std::string& key, const std::string& text) const {
    found_[std::string(kKsqlFieldPrefix) + key] = text;
  }

  template <typename Number>
  void operator()(const std::string& key, Number number) const {
    (*this)(key, std::to_string(static_cast<int64_t>(number)));
  }

  template <typename Number>
  void operator()(const std::string& key, const std::optional<Number>& number) const {
    (*this)(key, number ? std::to_string(*number) : std::string());
  }

 private:
  Found& found_;
};

class KsqlFieldReader {
 public:
  explicit KsqlFieldReader(const Found& found) : found_(found) {}

  void operator()(const std::string& key, std::string& text) const { text = Text(key); }

  template <typename Number>
  void operator()(const std::string& key, Number& number) const {
    number = static_cast<Number>(std::stoll(Text(key)));
  }

  template <typename Number>
  void operator()(const std::string& key, std::optional<Number>& number) const {
    if (!Text(key).empty()) (*this)(key, number.emplace());
  }

 private:
  const std::string& Text(const std::string& key) const {
    return found_.at(std::string(kKsqlFieldPrefix) + key);
  }

  const Found& found_;
};

void TransferFormat(const auto& io, const std::string& part, auto& format) {
  io(part + ".encoding", format.encoding);
  io(part + ".delimiter", format.delimiter);
  io(part + ".wrapped", format.is_wrapped);
  io(part + ".schema_id", format.schema_id);
  io(part + ".schema_name", format.schema_name);
}

void TransferDefinition(const auto& io, auto& definition) {
  io("name", definition.name);
  io("table", definition.is_table);
  io("read_only", definition.is_read_only);
  io("derived", definition.is_derived);
  io("statement", definition.statement);
  auto& topic = definition.topic;
  io("topic", topic.name);
  io("partitions", topic.partitions);
  io("replicas", topic.replicas);
  io("retention", topic.retention_ms);
  TransferFormat(io, "key", topic.key);
  TransferFormat(io, "value", topic.value);
  io("window", topic.window.kind);
  io("window.size", topic.window.size_ms);
  io("window.retention", topic.window.retention_ms);
  io("timestamp", topic.timestamp_column);
  io("timestamp.format", topic.timestamp_format);
}

// Only a name that KsqlNameOf would not give back is stored.
std::string ColumnNameKey(size_t place) {
  return fmt::format("{}column.{}", kKsqlFieldPrefix, place);
}

std::string StartKey(RelationId source) {
  return fmt::format("latest.{}", static_cast<uint32_t>(source));
}

std::vector<ColumnDefinition> HiddenRecordColumns(RelationKind kind) {
  const auto hidden = [](const char* name, Type type, std::optional<Inclusion> part) {
    return ColumnDefinition{
        .name = name, .type = type, .hidden = true, .included = std::move(part)};
  };
  std::vector<ColumnDefinition> columns = {
      hidden("(time)", TypeId::kInt64, Inclusion{MessagePart::kTimestamp}),
      hidden("(null value)", TypeId::kBool, Inclusion{MessagePart::kDeleted}),
      hidden("(headers)", KsqlHeadersType(), Inclusion{MessagePart::kHeaders}),
      hidden("(partition)", TypeId::kInt32, Inclusion{MessagePart::kPartition}),
      hidden("(offset)", TypeId::kInt64, Inclusion{MessagePart::kOffset}),
      hidden("(rowtime)", TypeId::kInt64, std::nullopt),
      hidden("(pace)", TypeId::kTimestamp, std::nullopt)};
  if (kind == RelationKind::kSink) columns.resize(record_column::kInSink);
  if (kind == RelationKind::kMaterializedView) columns.resize(record_column::kInView);
  return columns;
}

constexpr std::pair<KsqlColumn::Role, MessagePart> kPartsOfRoles[] = {
    {KsqlColumn::Role::kKey, MessagePart::kKey},
    {KsqlColumn::Role::kHeaders, MessagePart::kHeaders},
    {KsqlColumn::Role::kHeader, MessagePart::kHeader}};

bool IsListedObject(const Relation& relation) {
  return relation.dialect == SqlDialect::kKsql && relation.feed.job_id.empty() &&
         (relation.kind == RelationKind::kSource ||
          relation.kind == RelationKind::kMaterializedView);
}

KsqlObject ObjectOf(const RelationPtr& relation, const Catalog& catalog) {
  RelationPtr records = relation;
  if (relation->plan) {
    ForEachNode(*relation->plan, [&](const Plan& node) {
      if (const auto* scan = std::get_if<Scan>(&node.node)) records = catalog.Find(scan->relation);
    });
  }
  return {DefinitionOf(*records), relation, records};
}

}  // namespace

std::string_view TopicEncodingName(TopicEncoding encoding) {
  constexpr std::array kNames = {"NONE", "KAFKA",    "JSON",          "DELIMITED",
                                 "AVRO", "PROTOBUF", "PROTOBUF_NOSR", "JSON_SR"};
  return kNames.at(static_cast<size_t>(encoding));
}

std::string_view KeyWindowName(KeyWindow window) {
  constexpr std::array kNames = {"", "TUMBLING", "HOPPING", "SESSION"};
  return kNames.at(static_cast<size_t>(window));
}

Type KsqlHeadersType() {
  static const Type type =
      ArrayType(RecordType({{"KEY", TypeId::kText}, {"VALUE", TypeId::kBytea}}));
  return type;
}

KsqlPlaces PlacesOf(const KsqlDefinition& definition, uint32_t hidden_columns) {
  const std::vector<KsqlColumn>& columns = definition.columns;
  const auto last_key = std::find_if(columns.rbegin(), columns.rend(),
                                     [](const auto& column) { return column.is_key(); });
  const auto before_window = static_cast<uint32_t>(columns.rend() - last_key);
  KsqlPlaces places;
  if (definition.topic.window.kind != KeyWindow::kNone)
    places.window_start = hidden_columns + before_window;
  places.columns.reserve(columns.size());
  for (uint32_t index = 0; index < columns.size(); ++index) {
    const uint32_t bounds = places.window_start && index >= before_window ? 2 : 0;
    places.columns.push_back(hidden_columns + index + bounds);
  }
  return places;
}

void StoreDefinition(const KsqlDefinition& definition, Relation& relation) {
  Found& found = relation.feed.found;
  relation.dialect = SqlDialect::kKsql;
  TransferDefinition(KsqlFieldWriter(found), definition);

  std::vector<ColumnDefinition>& columns = relation.columns = HiddenRecordColumns(relation.kind);
  const KsqlPlaces places = PlacesOf(definition, static_cast<uint32_t>(columns.size()));
  columns.resize(columns.size() + definition.columns.size() + (places.window_start ? 2 : 0));
  std::set<std::string> taken;
  if (const std::optional<uint32_t> start = places.window_start) {
    columns[*start] = {
        .name = "windowstart", .type = TypeId::kInt64, .included = {{MessagePart::kWindowStart}}};
    columns[*start + 1] = {
        .name = "windowend", .type = TypeId::kInt64, .included = {{MessagePart::kWindowEnd}}};
    taken = {"windowstart", "windowend"};
  }
  for (size_t index = 0; index < definition.columns.size(); ++index) {
    const KsqlColumn& own = definition.columns[index];
    ColumnDefinition& column = columns[places.columns[index]];
    column = {.name = PostgresNameOf(own.name), .type = own.type};
    if (!taken.insert(column.name).second) absl::AsciiStrToUpper(&column.name);
    found.erase(ColumnNameKey(places.columns[index]));
    if (KsqlNameOf(column.name) != own.name) found[ColumnNameKey(places.columns[index])] = own.name;
    for (const auto& [role, part] : kPartsOfRoles) {
      if (own.role == role) column.included = Inclusion{part, own.header};
    }
  }
  relation.layout.types.clear();
  for (const ColumnDefinition& column : columns) relation.layout.types.push_back(column.type);
}

KsqlDefinition DefinitionOf(const Relation& relation) {
  const Found& found = relation.feed.found;
  KsqlDefinition definition;
  TransferDefinition(KsqlFieldReader(found), definition);
  for (size_t place = 0; place < relation.columns.size(); ++place) {
    const ColumnDefinition& column = relation.columns[place];
    if (column.hidden || (column.included && column.included->part >= MessagePart::kWindowStart))
      continue;
    const auto name = found.find(ColumnNameKey(place));
    KsqlColumn own{name != found.end() ? name->second : KsqlNameOf(column.name), column.type};
    for (const auto& [role, part] : kPartsOfRoles) {
      if (column.included && column.included->part == part) own.role = role;
    }
    if (column.included) own.header = column.included->header;
    definition.columns.push_back(std::move(own));
  }
  return definition;
}

std::optional<KsqlObject> FindKsqlObject(std::string_view name, const Catalog& catalog) {
  const std::string key = std::string(kKsqlFieldPrefix) + "name";
  for (const std::string& schema : catalog.search_path()) {
    for (const std::string& spelling :
         {PostgresNameOf(name), absl::AsciiStrToUpper(std::string(name))}) {
      const RelationPtr relation = catalog.Find(schema, spelling);
      if (relation != nullptr && IsListedObject(*relation) && relation->feed.found.at(key) == name)
        return ObjectOf(relation, catalog);
    }
  }
  return std::nullopt;
}

std::vector<KsqlObject> ListKsqlObjects(const Catalog& catalog) {
  std::vector<KsqlObject> objects;
  for (const auto& [id, relation] : catalog.relations()) {
    if (IsListedObject(*relation) && catalog.Shows(*relation) &&
        std::ranges::count(catalog.search_path(), relation->schema) > 0)
      objects.push_back(ObjectOf(relation, catalog));
  }
  std::ranges::sort(objects, {}, &KsqlObject::name);
  return objects;
}

std::string PostgresNameOf(std::string_view ksql_name) {
  const std::string name(ksql_name);
  return std::ranges::any_of(name, absl::ascii_islower) ? name : absl::AsciiStrToLower(name);
}

std::string KsqlNameOf(std::string_view postgres_name) {
  const std::string name(postgres_name);
  return std::ranges::any_of(name, absl::ascii_isupper) ? name : absl::AsciiStrToUpper(name);
}

void StartAtEndOf(RelationId source, Relation& job) { job.feed.found[StartKey(source)] = "true"; }

bool StartsAtEndOf(RelationId source, const Relation& job) {
  return job.feed.found.contains(StartKey(source));
}

}  // namespace freshet
