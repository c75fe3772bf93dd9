#include "server/statement/changing_catalogs.h"

#include <fmt/core.h>

#include "server/coordinator/coordinator.h"
#include "server/statement/sequence_values.h"
#include "sql/catalog/privileges.h"
#include "sql/types/sql_error.h"
#include "sql/types/zone_list.h"

namespace freshet {

void AddSequenceRows(SystemRows& rows, const StatementContext& context) {
  const Catalog& catalog = *context.view.catalog;
  const Viewpoint& viewpoint = catalog.viewpoint();
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->kind != RelationKind::kSequence || !catalog.Shows(*relation)) continue;
    if (relation->temporary && relation->schema != viewpoint.temporary_schema) continue;
    const SequenceDefinition& sequence = relation->sequence;
    rows.Add()
        .Set("schemaname", relation->schema)
        .Set("sequencename", relation->name)
        .Set("sequenceowner", RoleName(catalog, relation->owner))
        .SetReg("data_type", TypeOid(sequence.type), TypeName(sequence.type))
        .Set("start_value", sequence.start)
        .Set("min_value", sequence.min)
        .Set("max_value", sequence.max)
        .Set("increment_by", sequence.increment)
        .Set("cycle", sequence.cycles)
        .Set("cache_size", sequence.cache);
    if (!HasPrivilege(catalog, viewpoint.role, *relation, privilege::kSelect | privilege::kUsage))
      continue;
    if (const SequencePosition position = PositionOf(*relation, context); position.is_called)
      rows.Set("last_value", position.value);
  }
}

void AddTimeZoneRows(SystemRows& rows, const StatementContext& context) {
  for (const ZoneState& zone : ListZonesAt(context.transaction.start_time())) {
    rows.Add()
        .Set("name", zone.name)
        .Set("abbrev", zone.abbreviation)
        .Set("utc_offset", fmt::format("{} seconds", zone.offset_seconds))
        .Set("is_dst", zone.is_summer_time);
  }
}

}  // namespace freshet
