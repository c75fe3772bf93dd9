#include "server/flink/declared_table.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "server/connectors/connectors.h"
#include "server/flink/database_tables.h"
#include "server/flink/kafka_table.h"
#include "server/flink/local_tables.h"
#include "sql/catalog/flink_tables.h"

namespace freshet {
namespace {

struct NamedConnector {
  std::string_view name;
  const TableConnector& (*get)();
};

constexpr NamedConnector kTableConnectors[] = {
    {"blackhole", BlackholeTables},
    {"datagen", DatagenTables},
    {"filesystem", FilesystemTables},
    {"jdbc", JdbcTables},
    {"kafka", KafkaTables},
    {"mysql-cdc", MysqlCdcTables},
    {"postgres-cdc", PostgresCdcTables},
    {"print", PrintTables},
    {"upsert-kafka", UpsertKafkaTables},
};

}  // namespace

const TableConnector& ConnectorOf(const FlinkTable& table) {
  const std::string& name = RequiredOption(table.options, "connector");
  const auto* found = std::ranges::find(kTableConnectors, name, &NamedConnector::name);
  if (found != std::end(kTableConnectors)) return found->get();
  const auto add = [](std::string* out, const NamedConnector& each) { out->append(each.name); };
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("connector \"{}\" is not supported", name))
      .WithHint(fmt::format("The connectors are {}.", absl::StrJoin(kTableConnectors, ", ", add)));
}

FlinkTable OpenDeclaration(const Relation& declared, const StatementContext& context) {
  FlinkTable table{declared.name, declared.columns, declared.feed.key, declared.options};
  table.time_zone = context.view.catalog->viewpoint().time_zone;
  std::erase_if(table.columns, [](const ColumnDefinition& column) { return column.hidden; });
  for (const auto& [name, sealed] : declared.sealed)
    table.options[name] = context.services.connector.Unseal(sealed);
  table.partitioned_by = PartitionedBy(declared);
  return table;
}

FlinkTable OpenDeclaration(const Relation& declared, const Options& hinted,
                           const StatementContext& context) {
  FlinkTable table = OpenDeclaration(declared, context);
  if (hinted.empty()) return table;
  std::vector<std::string> given_before;
  ConnectorOf(table).Check(table, given_before);
  for (const auto& [name, value] : hinted) {
    if (name == "connector" && value != table.options[name])
      throw InvalidOption("a hint cannot change option \"connector\"");
    table.options[name] = value;
  }
  std::vector<std::string> notices;
  ConnectorOf(table).Check(table, notices);
  for (std::string& notice : notices) {
    if (std::ranges::count(given_before, notice) == 0) context.output.Notice(std::move(notice));
  }
  return table;
}

Options OptionsOf(std::span<const ast::Option> written) {
  Options options;
  for (const ast::Option& option : written) options[option.name.text] = option.value;
  return options;
}

Relation DefineSourceFor(const FlinkTable& table, const Relation& declared) {
  Relation source{.kind = RelationKind::kSource, .name = table.name, .columns = table.columns};
  source.layout = {.arrangement = Arrangement::kSource, .append_only = true};
  for (const ColumnDefinition& column : source.columns) source.layout.types.push_back(column.type);
  source.layout.times = declared.layout.times;
  source.timing.watermark = declared.timing.watermark;
  source.dialect = SqlDialect::kFlink;
  ConnectorOf(table).DefineSource(table, source);
  source.layout.types.clear();
  for (const ColumnDefinition& column : source.columns) source.layout.types.push_back(column.type);
  return source;
}

}  // namespace freshet
