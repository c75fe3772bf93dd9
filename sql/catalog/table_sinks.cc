#include "sql/catalog/table_sinks.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <map>
#include <set>
#include <string>

#include "sql/catalog/acl.h"
#include "sql/catalog/privileges.h"
#include "sql/plan/expressions.h"

namespace freshet {
namespace {

constexpr const char* kTargetColumns = "columns";

void AddScanned(const Relation& reader, std::vector<RelationId>& scanned) {
  if (!reader.plan) return;
  ForEachNode(*reader.plan, [&scanned](const Plan& node) {
    if (const auto* scan = std::get_if<Scan>(&node.node)) scanned.push_back(scan->relation);
  });
}

}  // namespace

std::vector<uint32_t> TargetColumns(const Relation& sink) {
  const std::vector<std::string> places =
      absl::StrSplit(sink.feed.found.at(kTargetColumns), ',', absl::SkipEmpty());
  std::vector<uint32_t> columns;
  columns.reserve(places.size());
  for (const std::string& place : places)
    columns.push_back(static_cast<uint32_t>(std::stoul(place)));
  return columns;
}

void SetTargetColumns(Relation& sink, std::span<const uint32_t> columns) {
  sink.feed.found[kTargetColumns] = absl::StrJoin(columns, ",");
}

void RequireRightToFill(const Relation& sink, RelationId role, const Catalog& catalog) {
  if (IsSuperuser(catalog, role)) return;
  const Relation& table = *catalog.Find(sink.feed.source);
  const auto require = [&](Privileges wanted) {
    if (!HasPrivilege(catalog, role, table, wanted)) throw PermissionDenied(table);
  };
  require(privilege::kInsert);
  if (!sink.feed.key.empty()) require(privilege::kUpdate);
  if (sink.feed.mode == SinkMode::kUpsert && !sink.layout.append_only) require(privilege::kDelete);
}

void RefuseSinkCycle(const Relation& sink, const Catalog& catalog) {
  std::multimap<RelationId, const Relation*> sinks_by_table;
  for (const auto& [id, other] : catalog.relations()) {
    if (other->feed.kind == FeedKind::kTableSink)
      sinks_by_table.emplace(other->feed.source, other.get());
  }
  std::set<RelationId> visited;
  std::vector<RelationId> pending;
  for (AddScanned(sink, pending); !pending.empty();) {
    const RelationPtr input = catalog.Find(pending.back());
    pending.pop_back();
    if (input == nullptr || !visited.insert(input->id).second) continue;
    if (input->id == sink.feed.source) {
      throw SqlError(SqlState::kInvalidObjectDefinition,
                     fmt::format(R"(sink "{}" would feed table "{}" with its own rows)", sink.name,
                                 input->name))
          .WithDetail("Its query reads that table, directly or through views and other sinks.");
    }
    AddScanned(*input, pending);
    for (auto [feeder, end] = sinks_by_table.equal_range(input->id); feeder != end; ++feeder)
      AddScanned(*feeder->second, pending);
  }
}

}  // namespace freshet
