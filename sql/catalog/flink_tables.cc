#include "sql/catalog/flink_tables.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "sql/catalog/privileges.h"
#include "sql/catalog/references.h"
#include "sql/functions/flink_types.h"
#include "sql/types/secrets.h"
#include "sql/types/sql_error.h"

namespace freshet {
namespace {

std::string FlinkString(const std::string& text) {
  return "'" + absl::StrReplaceAll(text, {{"'", "''"}}) + "'";
}

std::string FlinkNames(const std::vector<std::string>& names) {
  const auto add = [](std::string* out, const std::string& name) { *out += QuoteFlinkName(name); };
  return "(" + absl::StrJoin(names, ", ", add) + ")";
}

std::vector<std::string> FlinkElements(const Relation& declared) {
  std::vector<std::string> lines;
  for (const ColumnDefinition& column : declared.columns) {
    if (column.hidden) continue;
    std::string& line = lines.emplace_back(QuoteFlinkName(column.name));
    if (!column.generated) line += " " + FlinkTypeName(column.type);
    if (column.not_null) line += " NOT NULL";
    if (column.generated || column.included) line += " " + FlinkColumnClause(column, declared);
    if (!column.comment.empty()) line += " COMMENT " + FlinkString(column.comment);
  }
  if (const std::optional<Watermark>& watermark = declared.timing.watermark) {
    lines.push_back(fmt::format("WATERMARK FOR {} AS {}",
                                QuoteFlinkName(declared.columns[watermark->column].name),
                                declared.feed.found.at(kWatermarkText)));
  }
  std::vector<std::string> key;
  key.reserve(declared.feed.key.size());
  for (const uint32_t column : declared.feed.key) key.push_back(declared.columns[column].name);
  if (!key.empty()) lines.push_back(fmt::format("PRIMARY KEY {} NOT ENFORCED", FlinkNames(key)));
  return lines;
}

}  // namespace

std::vector<std::string> PartitionedBy(const Relation& declared) {
  std::vector<std::string> names;
  while (declared.feed.found.contains(PartitionKey(names.size())))
    names.push_back(declared.feed.found.at(PartitionKey(names.size())));
  return names;
}

std::string FlinkColumnClause(const ColumnDefinition& column, const Relation& declared) {
  if (!column.generated && !column.included) return "";
  const std::string& text = declared.feed.found.at(ColumnTextKey(column.name));
  if (!column.included) return "AS " + text;
  return fmt::format("METADATA{}{}", text == column.name ? "" : " FROM " + FlinkString(text),
                     column.included->is_written ? "" : " VIRTUAL");
}

std::string FlinkCreateStatement(const Relation& declared) {
  std::string text =
      fmt::format("CREATE {}TABLE {} (\n  {}\n)", declared.temporary ? "TEMPORARY " : "",
                  QuoteFlinkName(declared.name), absl::StrJoin(FlinkElements(declared), ",\n  "));
  if (!declared.comment.empty()) text += " COMMENT " + FlinkString(declared.comment);
  if (const std::vector<std::string> names = PartitionedBy(declared); !names.empty())
    text += " PARTITIONED BY " + FlinkNames(names);
  std::vector<std::string> options;
  for (const std::string& name : OptionNames(declared)) {
    const bool is_shown = declared.options.contains(name);
    options.push_back(FlinkString(name) + " = " +
                      FlinkString(is_shown ? declared.options.at(name) : "<redacted>"));
  }
  if (options.empty()) return text;
  return fmt::format("{} WITH (\n  {}\n)", text, absl::StrJoin(options, ",\n  "));
}

std::string QuoteFlinkName(std::string_view name) {
  return "`" + absl::StrReplaceAll(std::string(name), {{"`", "``"}}) + "`";
}

bool ReadsFlinkTables(const Plan& plan, const Catalog& catalog) {
  if (const auto* scan = std::get_if<Scan>(&plan.node)) {
    const RelationPtr relation = catalog.Find(scan->relation);
    return relation != nullptr && IsFlinkTable(*relation);
  }
  return std::ranges::any_of(plan.inputs,
                             [&](const Plan& input) { return ReadsFlinkTables(input, catalog); });
}

bool HintsAtSecret(const Plan& plan) {
  const auto* scan = std::get_if<Scan>(&plan.node);
  if (scan == nullptr) return std::ranges::any_of(plan.inputs, HintsAtSecret);
  return std::ranges::any_of(scan->hinted_options,
                             [](const auto& option) { return IsSecretOption(option.first); });
}

void RequireRightToRedirect(const Relation& declared, const Catalog& catalog) {
  if (!declared.sealed.empty()) RequireOwnership(catalog, declared);
  if (HasRightsOf(catalog, catalog.viewpoint().role, kUseConnectorsRole)) return;
  throw SqlError(SqlState::kInsufficientPrivilege,
                 fmt::format("permission denied to change the options of table {}", declared.name))
      .WithDetail(
          "Only members of pg_use_connectors may make the server open a connection or a file.");
}

}  // namespace freshet
