#include "server/capture/postgres_catalog.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

namespace freshet {
namespace {

// Row filters, lists of columns and whole schemas came to publications in this version.
constexpr int kFinerPublicationsVersion = 15;

// The names of the columns by which the changes of table `c` are told apart, in order of name.
constexpr std::string_view kKeyNamesSql = R"(
  ARRAY(SELECT k.attname FROM pg_index x JOIN pg_attribute k ON k.attrelid = x.indrelid
        WHERE x.indrelid = c.oid AND x.indimmediate AND x.indisvalid
          AND CASE c.relreplident WHEN 'i' THEN x.indisreplident ELSE x.indisprimary END
          AND k.attnum = ANY ((x.indkey::int2[])[0:x.indnkeyatts - 1])
        ORDER BY 1))";

// In the queries below, {0} is the array of OIDs.
constexpr std::string_view kTablesSql = R"(
  SELECT c.oid, n.nspname || '.' || c.relname, c.relowner::regrole, pg_has_role(c.relowner, 'USAGE'),
         c.relispartition, has_schema_privilege(n.oid, 'USAGE'), row_security_active(c.oid),
         quote_ident(n.nspname),
         p.xmin::text || ':' || CASE WHEN p.puballtables THEN 0 ELSE coalesce(r.oid, {2}) END,
         {3} IS NOT NULL,
         p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate, p.pubviaroot
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN pg_publication p ON p.pubname = {1}
  LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
  WHERE c.oid = ANY ({0}))";

constexpr std::string_view kSchemaMembershipSql =
    "(SELECT s.oid FROM pg_publication_namespace s WHERE s.pnpubid = p.oid AND s.pnnspid = n.oid)";

constexpr std::string_view kColumnsSql = R"(
  SELECT c.oid, a.attname, a.attnum, a.atttypid, a.atttypmod, format_type(a.atttypid, a.atttypmod),
         a.attgenerated <> '', a.attname = ANY ({2}), has_column_privilege(c.oid, a.attnum, 'SELECT'),
         coalesce(a.attnum = ANY ({3}::int2[]), true), a.xmin
  FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
  LEFT JOIN pg_publication_rel r
    ON r.prrelid = c.oid AND r.prpubid = (SELECT oid FROM pg_publication WHERE pubname = {1})
  WHERE c.oid = ANY ({0}) ORDER BY a.attnum)";

constexpr std::string_view kPartsSql = R"(
  WITH RECURSIVE part(root, key, oid, attachment) AS (
    SELECT c.oid, {1}, c.oid, '' FROM pg_class c WHERE c.oid = ANY ({0})
    UNION ALL
    SELECT root, key, i.inhrelid, attachment || '/' || i.xmin::text
    FROM part JOIN pg_class c ON c.oid = part.oid AND c.relkind = 'p'
    JOIN pg_inherits i ON i.inhparent = part.oid)
  SELECT root, c.oid, c.oid::regclass, c.relkind, c.relreplident, c.relpersistence = 'p',
         c.relreplident = 'f' OR (c.relreplident <> 'n' AND {1} = key), c.relfilenode, attachment
  FROM part JOIN pg_class c ON c.oid = part.oid ORDER BY c.oid <> root, c.oid)";

constexpr std::string_view kLabelsSql = R"(
  WITH RECURSIVE used(root, number, type) AS (
    SELECT attrelid, attnum, atttypid FROM pg_attribute WHERE attrelid = ANY ({0}) AND attnum > 0
    UNION
    SELECT root, number, inside FROM used JOIN pg_type t ON t.oid = type,
      unnest(ARRAY[t.typbasetype, t.typelem] ||
             ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)) inside)
  SELECT root, number, e.oid || ':' || md5(e.enumlabel)
  FROM used JOIN pg_enum e ON e.enumtypid = type)";

PostgresTable PostgresTableOf(const pg::ResultRow& row) {
  return {.plain_name = row.Text(1),
          .owner = row.Text(2),
          .is_owned = row.Bool(3),
          .is_partition = row.Bool(4),
          .is_schema_usable = row.Bool(5),
          .hides_rows = row.Bool(6),
          .schema = row.Text(7),
          .membership = row.Text(8),
          .has_row_filter = row.Bool(9),
          .publishes_everything = row.Bool(10),
          .publishes_by_root = row.Bool(11)};
}

PostgresColumn PostgresColumnOf(const pg::ResultRow& row) {
  return {.name = row.Text(1),
          .number = row.Integer(2),
          .type = row.Oid(3),
          .modifier = static_cast<int32_t>(row.Integer(4)),
          .type_name = row.Text(5),
          .is_generated = row.Bool(6),
          .is_key = row.Bool(7),
          .is_readable = row.Bool(8),
          .is_published = row.Bool(9),
          .version = row.Text(10)};
}

PostgresPart PostgresPartOf(const pg::ResultRow& row) {
  return {.oid = row.Oid(1),
          .name = row.Text(2),
          .kind = row.Text(3)[0],
          .identity = row.Text(4)[0],
          .is_logged = row.Bool(5),
          .logs_key = row.Bool(6),
          .file = row.Oid(7),
          .attachment = row.Text(8)};
}

// The others name objects of the upstream, or have a meaning only there.
bool MeansTheSameHere(Type type) {
  const TypeId id = type.id == TypeId::kArray ? ElementType(type).id : type.id;
  return (id > TypeId::kUnknown && id <= TypeId::kJsonb) || id == TypeId::kOid ||
         id == TypeId::kName || id == TypeId::kInet;
}

}  // namespace

uint32_t FindPostgresTable(pg::Client& client, const PostgresSource& source,
                           const std::string& written) {
  const std::string name = pg::QuoteText(written);
  const std::string schema = pg::QuoteText(source.default_schema);
  constexpr std::string_view kRelations =
      "SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace";
  std::vector<pg::ResultRow> rows =
      client.Query(fmt::format("{} WHERE n.nspname || '.' || c.relname IN ({}, {} || '.' || {})",
                               kRelations, name, schema, name));
  if (rows.size() != 1) {
    rows = client.Query(
        fmt::format("{}, parse_ident({}) parts WHERE ARRAY[n.nspname, c.relname] = "
                    "CASE cardinality(parts) WHEN 1 THEN {}::text || parts ELSE parts END::name[]",
                    kRelations, name, schema));
  }
  if (!rows.empty()) return rows[0].Oid(0);
  throw SqlError(SqlState::kUndefinedTable,
                 fmt::format("table \"{}\" does not exist in upstream database \"{}\"", written,
                             source.client.database))
      .WithHint("Write 'schema.table', with the capitals that the names have there.");
}

std::map<uint32_t, PostgresTable> ReadPostgresTables(pg::Client& client,
                                                     const PostgresSource& source,
                                                     std::span<const uint32_t> oids) {
  const std::string array = fmt::format("'{{{}}}'::oid[]", absl::StrJoin(oids, ","));
  const std::string publication = pg::QuoteText(source.publication);
  const bool is_finer = client.major_version() >= kFinerPublicationsVersion;
  std::map<uint32_t, PostgresTable> tables;
  for (const pg::ResultRow& row : client.Query(fmt::format(kTablesSql, array, publication,
                                                           is_finer ? kSchemaMembershipSql : "NULL",
                                                           is_finer ? "r.prqual" : "NULL")))
    tables[row.Oid(0)] = PostgresTableOf(row);
  for (const pg::ResultRow& row : client.Query(fmt::format(
           kColumnsSql, array, publication, kKeyNamesSql, is_finer ? "r.prattrs" : "NULL")))
    tables[row.Oid(0)].columns.push_back(PostgresColumnOf(row));
  for (const pg::ResultRow& row : client.Query(fmt::format(kLabelsSql, array)))
    tables[row.Oid(0)].labels.emplace(row.Integer(1), row.Text(2));
  for (const pg::ResultRow& row : client.Query(fmt::format(kPartsSql, array, kKeyNamesSql)))
    tables[row.Oid(0)].parts.push_back(PostgresPartOf(row));
  std::erase_if(tables, [](const auto& entry) { return entry.second.parts.empty(); });
  return tables;
}

Type TypeForPostgres(pg::Client& client, uint32_t type, int32_t modifier) {
  if (std::optional<Type> built_in = TypeFromOid(type)) {
    built_in->modifier = modifier;
    return MeansTheSameHere(*built_in) ? *built_in : TypeId::kText;
  }
  const pg::ResultRow row = client.QueryRow(
      fmt::format("SELECT typbasetype, typtypmod, typelem, typinput = 'array_in'::regproc AND "
                  "typdelim = ',' FROM pg_type WHERE oid = {}",
                  type));
  if (row.Oid(0) != 0)
    return TypeForPostgres(client, row.Oid(0), static_cast<int32_t>(row.Integer(1)));
  if (!row.Bool(3)) return TypeId::kText;
  const Type element = TypeForPostgres(client, row.Oid(2), modifier);
  return ArrayType(element.id == TypeId::kArray ? TypeId::kText : element);
}

}  // namespace freshet
