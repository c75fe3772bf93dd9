#include "server/database_sinks/postgres_shape.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "server/database_sinks/target_errors.h"

namespace freshet {
namespace {

// A type there, or for a domain the type that it rests on.
struct PostgresBaseType {
  bool Is(TypeId id) const { return oid == TypeOid(id); }
  bool is_string() const { return category == 'S' && !Is(TypeId::kName); }
  bool is_json() const { return Is(TypeId::kJson) || Is(TypeId::kJsonb); }
  bool is_timestamp() const { return Is(TypeId::kTimestamp) || Is(TypeId::kTimestampTz); }
  bool is_integer() const { return Is(TypeId::kInt16) || Is(TypeId::kInt32) || Is(TypeId::kInt64); }
  bool is_number() const {
    return is_integer() || Is(TypeId::kNumeric) || Is(TypeId::kFloat32) || Is(TypeId::kFloat64);
  }

  uint32_t oid = 0;
  std::string name;
  char category = 0;            // As in pg_type.
  std::vector<uint32_t> parts;  // An array's element, or a record's fields.
};

struct PostgresAttribute {
  std::string name;
  uint32_t type = 0;
  std::string declared_type;
  bool has_modifier = false;
  bool is_generated = false;
  bool needs_value = false;
  bool compares_bytes = true;  // Its collation is deterministic.
};

bool IsStringType(Type type) {
  return type.id == TypeId::kText || type.id == TypeId::kVarchar || type.id == TypeId::kChar ||
         type.id == TypeId::kName || type.id == TypeId::kEnum;
}

bool IsContainerType(Type type) { return type.id >= TypeId::kArray && type.id <= TypeId::kMap; }

std::string PostgresTypeFor(Type type) {
  if (type.id == TypeId::kArray) {
    const std::string element = PostgresTypeFor(ElementType(type));
    return IsContainerType(ElementType(type)) ? "jsonb" : element + "[]";
  }
  if (IsContainerType(type)) return "jsonb";
  return type.id == TypeId::kEnum || IsRegType(type.id) ? "text" : TypeName(type);
}

class PostgresInspection {
 public:
  PostgresInspection(pg::Client& client, const TableSettings& settings)
      : client_(client), settings_(settings), name_(PostgresTableName(settings)) {}

  std::vector<PostgresTargetColumn> Run() {
    FindTable();
    std::vector<PostgresAttribute> attributes = ReadAttributes();
    std::vector<PostgresTargetColumn> columns;
    columns.reserve(settings_.columns.size());
    for (const SinkColumn& column : settings_.columns)
      columns.push_back(Match(column, TakeAttribute(column, attributes)));
    for (const PostgresAttribute& other : attributes) {
      if (other.needs_value) throw UnfilledColumn(settings_, other.name);
    }
    if (settings_.upserts()) CheckKey(columns);
    return columns;
  }

 private:
  std::string CreateStatement() const {
    std::vector<std::string> parts;
    std::vector<std::string> key;
    parts.reserve(settings_.columns.size() + 1);
    key.reserve(settings_.key.size());
    for (const SinkColumn& column : settings_.columns)
      parts.push_back(pg::QuoteName(column.name) + ' ' + PostgresTypeFor(column.type));
    for (const uint32_t column : settings_.key)
      key.push_back(pg::QuoteName(settings_.columns[column].name));
    if (!key.empty()) parts.push_back(fmt::format("PRIMARY KEY ({})", absl::StrJoin(key, ", ")));
    return fmt::format("CREATE TABLE {} ({})", name_, absl::StrJoin(parts, ", "));
  }

  void FindTable() {
    const std::vector<pg::ResultRow> found = client_.Query(
        fmt::format("SELECT c.oid, relkind IN ('r', 'p'), has_schema_privilege(n.oid, 'USAGE'),"
                    " row_security_active(c.oid), quote_ident(current_user)"
                    " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                    " WHERE nspname = {} AND relname = {}",
                    pg::QuoteText(settings_.schema), pg::QuoteText(settings_.table)));
    if (found.empty()) throw MissingTable(settings_, CreateStatement());
    const pg::ResultRow& table = found.front();
    oid_ = table.Oid(0);
    if (!table.Bool(1)) {
      throw SqlError(SqlState::kWrongObjectType, fmt::format("target \"{}.{}\" is not a table",
                                                             settings_.schema, settings_.table));
    }
    if (!table.Bool(2)) {
      throw UnsuitableTable(settings_, SqlState::kInsufficientPrivilege,
                            "is in a schema that the user may not use",
                            fmt::format("GRANT USAGE ON SCHEMA {} TO {}",
                                        pg::QuoteName(settings_.schema), table.Text(4)));
    }
    if (table.Bool(3)) {
      throw UnsuitableTable(settings_, SqlState::kInsufficientPrivilege,
                            "may hide rows from the user by row-level security",
                            fmt::format("ALTER ROLE {} BYPASSRLS", table.Text(4)));
    }
    const std::vector<pg::ResultRow> unlogged = client_.Query(fmt::format(
        "SELECT oid::regclass FROM pg_class WHERE relpersistence <> 'p' AND relkind = 'r'"
        " AND oid IN (SELECT {0}::oid UNION SELECT relid::oid FROM pg_partition_tree({0}::oid))",
        oid_));
    if (!unlogged.empty()) {
      throw UnsuitableTable(settings_, SqlState::kObjectNotInPrerequisiteState,
                            "is unlogged, so a crash there would empty it",
                            fmt::format("ALTER TABLE {} SET LOGGED", unlogged.front().Text(0)));
    }
  }

  // A trigger may fill a column that has no default.
  std::vector<PostgresAttribute> ReadAttributes() {
    const std::string query = fmt::format(
        "SELECT attname, atttypid, format_type(atttypid, atttypmod),"
        " atttypmod <> -1 OR typtype = 'd', attgenerated <> '',"
        " attnotnull AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL AND NOT EXISTS"
        "  (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal),"
        " collisdeterministic IS NOT FALSE"
        " FROM pg_attribute JOIN pg_type t ON t.oid = atttypid"
        " LEFT JOIN pg_collation c ON c.oid = attcollation"
        " WHERE attrelid = {} AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        oid_);
    std::vector<PostgresAttribute> attributes;
    for (const pg::ResultRow& row : client_.Query(query)) {
      attributes.push_back({row.Text(0), row.Oid(1), row.Text(2), row.Bool(3), row.Bool(4),
                            row.Bool(5), row.Bool(6)});
    }
    return attributes;
  }

  // By its exact name, or else in any case if no other column of the sink has that exact name.
  PostgresAttribute TakeAttribute(const SinkColumn& column,
                                  std::vector<PostgresAttribute>& attributes) const {
    auto found = std::ranges::find(attributes, column.name, &PostgresAttribute::name);
    if (found == attributes.end()) {
      found = std::ranges::find_if(attributes, [&](const PostgresAttribute& attribute) {
        return absl::EqualsIgnoreCase(attribute.name, column.name) &&
               std::ranges::count(settings_.columns, attribute.name, &SinkColumn::name) == 0;
      });
    }
    if (found == attributes.end()) {
      throw MissingColumn(settings_, column,
                          fmt::format("ALTER TABLE {} ADD COLUMN {} {}", name_,
                                      pg::QuoteName(column.name), PostgresTypeFor(column.type)));
    }
    PostgresAttribute attribute = std::move(*found);
    attributes.erase(found);
    return attribute;
  }

  const PostgresBaseType& BaseOf(uint32_t oid) {
    if (const auto known = types_.find(oid); known != types_.end()) return known->second;
    const std::vector<pg::ResultRow> rows = client_.Query(fmt::format(
        "SELECT typbasetype, format_type(t.oid, -1), typcategory, coalesce(atttypid, typelem)"
        " FROM pg_type t LEFT JOIN pg_attribute"
        " ON attrelid = typrelid AND attnum > 0 AND NOT attisdropped"
        " WHERE t.oid = {} ORDER BY attnum",
        oid));
    const pg::ResultRow& first = rows.at(0);
    if (first.Oid(0) != 0) return BaseOf(first.Oid(0));
    PostgresBaseType type{oid, first.Text(1), first.Text(2).at(0)};
    for (const pg::ResultRow& row : rows) type.parts.push_back(row.Oid(3));
    return types_[oid] = std::move(type);
  }

  // Whether the target reads the text of every such value as that value, or else refuses it. It
  // would read a timestamp as a date, say, and drop the time.
  bool Reads(const PostgresBaseType& target, Type type) {
    if (target.is_string()) return true;
    if (IsStringType(type) && type.id != TypeId::kName) {
      return !target.Is(TypeId::kBytea) && !target.Is(TypeId::kName) &&
             !target.Is(TypeId::kByteChar) && target.category != 'D';
    }
    if (type.id >= TypeId::kInt16 && type.id <= TypeId::kNumeric) return target.is_number();
    switch (type.id) {
      case TypeId::kDate:
        return target.Is(TypeId::kDate) || target.is_timestamp();
      case TypeId::kTimestamp:
      case TypeId::kTimestampTz:
        return target.is_timestamp();
      case TypeId::kJson:
      case TypeId::kJsonb:
        return target.is_json();
      case TypeId::kArray:
        return target.category == 'A' && Reads(BaseOf(target.parts.front()), ElementType(type));
      case TypeId::kRecord:
        return target.category == 'C' &&
               std::ranges::equal(target.parts, RecordFields(type),
                                  [&](uint32_t part, const RecordField& field) {
                                    return part != 0 && Reads(BaseOf(part), field.type);
                                  });
      case TypeId::kMap:
        return false;
      default:
        return target.Is(type.id);
    }
  }

  PostgresTargetColumn Match(const SinkColumn& source, const PostgresAttribute& attribute) {
    if (attribute.is_generated) throw GeneratedColumn(settings_, attribute.name);
    const PostgresBaseType& base = BaseOf(attribute.type);
    PostgresTargetColumn column{.name = pg::QuoteName(attribute.name),
                                .declared_type = attribute.declared_type,
                                .bare_type = base.name,
                                .takes_json = base.is_json() && IsContainerType(source.type),
                                .is_string = base.is_string(),
                                .is_integer = base.is_integer()};
    // As text, 2.5 and 2.50 would be two keys.
    const bool splits_keys = source.is_key && column.is_string && HasSeveralForms(source.type) &&
                             source.type.id != TypeId::kChar;
    if (splits_keys || !(column.takes_json || Reads(base, source.type))) {
      const std::string type = PostgresTypeFor(source.type);
      throw UnsuitableColumn(
          settings_, source,
          fmt::format("ALTER TABLE {0} ALTER COLUMN {1} TYPE {2} USING {1}::text::{2}", name_,
                      column.name, type));
    }
    if (source.is_key) {
      const bool is_text = base.Is(TypeId::kText) || base.Is(TypeId::kVarchar);
      const bool keeps_all = is_text || base.is_integer() || base.oid == TypeOid(source.type);
      const bool is_parsed = IsStringType(source.type) && !is_text;
      if (attribute.has_modifier || is_parsed || !(keeps_all || column.takes_json))
        column.compared_as = ComparisonType(source.type, base);
      column.may_ignore_spelling =
          (is_parsed || column.is_string) && !(is_text && attribute.compares_bytes);
    }
    return column;
  }

  static std::string ComparisonType(Type type, const PostgresBaseType& base) {
    if (IsStringType(type) || base.is_string()) return "text";
    if (base.is_number()) return "numeric";
    if (base.category == 'A' && base.oid != TypeOid(type)) return "text";
    return base.name;
  }

  // The kind of index that ON CONFLICT can use.
  void CheckKey(const std::vector<PostgresTargetColumn>& columns) {
    std::vector<std::string> key;
    key.reserve(settings_.key.size());
    for (const uint32_t column : settings_.key) key.push_back(columns[column].name);
    const std::string query = fmt::format(
        "SELECT indexrelid, attname FROM pg_index JOIN pg_attribute"
        " ON attrelid = indrelid AND attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1])"
        " WHERE indrelid = {} AND indisunique AND indisvalid AND indimmediate"
        " AND indpred IS NULL AND indexprs IS NULL",
        oid_);
    std::map<uint32_t, std::set<std::string>> indexes;
    for (const pg::ResultRow& row : client_.Query(query))
      indexes[row.Oid(0)].insert(pg::QuoteName(row.Text(1)));
    for (const auto& index : indexes) {
      if (std::ranges::is_permutation(index.second, key)) return;
    }
    throw MissingUniqueKey(
        settings_, fmt::format("ALTER TABLE {} ADD UNIQUE ({})", name_, absl::StrJoin(key, ", ")))
        .WithDetail("One that is partial or deferrable does not count.");
  }

  pg::Client& client_;
  const TableSettings& settings_;
  const std::string name_;
  uint32_t oid_ = 0;
  std::map<uint32_t, PostgresBaseType> types_;
};

}  // namespace

std::string PostgresTableName(const TableSettings& settings) {
  return pg::QuoteName(settings.schema) + '.' + pg::QuoteName(settings.table);
}

std::vector<PostgresTargetColumn> InspectPostgresTable(pg::Client& client,
                                                       const TableSettings& settings) {
  return PostgresInspection(client, settings).Run();
}

std::string PostgresTableVersion(pg::Client& client, const TableSettings& settings) {
  return client
      .QueryRow(fmt::format(
          "SELECT array_agg((attname, atttypid, atttypmod, attcollation, attnotnull, atthasdef)"
          " ORDER BY attnum) FROM pg_attribute WHERE attnum > 0 AND attrelid ="
          " (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
          "  WHERE nspname = {} AND relname = {})",
          pg::QuoteText(settings.schema), pg::QuoteText(settings.table)))
      .Text(0);
}

}  // namespace freshet
