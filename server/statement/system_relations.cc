#include "server/statement/system_relations.h"

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "server/coordinator/coordinator.h"
#include "server/statement/changing_catalogs.h"
#include "server/statement/late_row_list.h"
#include "server/statement/lock_rows.h"
#include "server/statement/portal_rows.h"
#include "server/statement/sequence_values.h"
#include "server/statement/session_rows.h"
#include "server/system/catalog_rows.h"
#include "server/system/freshet_relations.h"
#include "server/system/monitoring.h"
#include "sql/catalog/late_rows.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

template <void (*kAddRows)(const Observation&, SystemRows&)>
void AddMonitored(SystemRows& rows, const StatementContext& context) {
  const Readings readings = context.services.coordinator.ReadMeters();
  const TimestampTz now = WallTime(context.services.clock);
  kAddRows(
      {*context.view.catalog, *context.view.snapshot, readings, context.services.deliveries, now},
      rows);
}

RowSource FindRowSource(const Relation& relation) {
  static const std::map<std::string_view, RowSource> kSources = {
      // By "schema.name".
      {"pg_catalog.pg_cursors", AddCursors},
      {"pg_catalog.pg_prepared_statements", AddPreparedStatements},
      {"freshet.sinks", AddMonitored<AddSinkRows>},
      {"freshet.sources", AddMonitored<AddSourceRows>},
      {"freshet.views", AddMonitored<AddViewRows>},
      {"freshet.watermarks", AddMonitored<AddWatermarkRows>},
      {"pg_catalog.pg_locks", AddLockRows},
      {"pg_catalog.pg_sequences", AddSequenceRows},
      {"pg_catalog.pg_settings", AddSettingRows},
      {"pg_catalog.pg_stat_activity", AddActivityRows},
      {"pg_catalog.pg_stat_ssl", AddEncryptionRows},
      {"pg_catalog.pg_timezone_names", AddTimeZoneRows},
  };
  if (relation.kind == RelationKind::kSequence) return AddPositionRow;
  const auto found = kSources.find(relation.schema + '.' + relation.name);
  return found == kSources.end() ? nullptr : found->second;
}

class BuiltRows final : public BatchStream {
 public:
  explicit BuiltRows(std::vector<Batch> batches) : batches_(std::move(batches)) {}

  std::optional<Batch> Next() override {
    if (next_ == batches_.size()) return std::nullopt;
    return std::move(batches_[next_++]);
  }

 private:
  std::vector<Batch> batches_;
  size_t next_ = 0;
};

}  // namespace

std::unique_ptr<BatchStream> OpenSystemRelation(const Scan& scan, const StatementContext& context) {
  if (scan.relation == kLateRowsRelation) return OpenLateRows(scan, context);
  const RelationPtr relation = context.view.catalog->Find(scan.relation);
  if (const RowSource source = FindRowSource(*relation)) {
    SystemRows rows(*relation, scan.columns);
    source(rows, context);
    return std::make_unique<BuiltRows>(rows.Finish());
  }
  if (relation->schema == "freshet")
    return OpenFreshetRelation(scan, context.view.snapshot, context.view.catalog);
  return std::make_unique<BuiltRows>(
      ReadCatalogRows(*relation, scan.columns, *context.view.catalog));
}

}  // namespace freshet
