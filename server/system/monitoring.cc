#include "server/system/monitoring.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "server/changes/logged_changes.h"
#include "server/coordinator/records.h"
#include "server/coordinator/totals.h"
#include "server/delivery/deliveries.h"
#include "server/system/freshet_relations.h"
#include "sql/catalog/keyspaces.h"
#include "sql/catalog/privileges.h"
#include "sql/dataflow/circuit.h"
#include "sql/dataflow/late_rows.h"

namespace freshet {
namespace {

template <typename Map>
const typename Map::mapped_type* FindIn(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

bool MayList(const Catalog& catalog, const Relation& relation) {
  return catalog.Shows(relation) && MaySeeStatus(catalog, catalog.viewpoint().role, relation);
}

// An error may quote rows that the role cannot read.
std::string_view ErrorToShow(const Catalog& catalog, const Relation& relation,
                             std::string_view error) {
  return MaySeeErrors(catalog, catalog.viewpoint().role, relation) ? error : "";
}

std::string IntervalText(int64_t micros) { return fmt::format("{} microseconds", micros); }

struct SourceHealth {
  std::string_view status;
  std::string_view error;
};

SourceHealth HealthOf(const SourceMeter* meter) {
  if (meter == nullptr) return {"idle"};
  if (!meter->failure.empty()) return {"halted", meter->failure};
  if (!meter->is_read) return {"idle"};
  if (!meter->outage.empty()) return {"unreachable", meter->outage};
  return {meter->behind_since ? "behind" : "live"};
}

void AddSource(const Observation& seen, const Relation& source, SystemRows& rows) {
  const SourceMeter* meter = FindIn(seen.readings.sources, source.id);
  const SourceHealth health = HealthOf(meter);
  const auto add_row = [&]() -> SystemRows& {
    return rows.Add()
        .Set("schema", source.schema)
        .Set("name", source.name)
        .Set("status", health.status)
        .SetIfAny("error", ErrorToShow(seen.catalog, source, health.error));
  };

  const std::optional<std::string> record =
      seen.snapshot.version->Keyspace(kPositionsKeyspace).Get(RecordKey(source.id));
  SourcePosition position = record ? SourcePosition::Decode(*record) : SourcePosition();
  position.offsets.insert(source.start.begin(), source.start.end());
  if (position.offsets.empty()) add_row();
  const bool is_database = source.feed.kind == FeedKind::kDatabase;
  for (const auto& [partition, offset] : position.offsets) {
    add_row().Set("position", offset);
    if (!is_database) rows.Set("partition", partition);
    if (meter != nullptr) rows.Set("retained_bytes", meter->retained_bytes);
    const bool is_read = meter != nullptr && meter->is_read;
    if (const int64_t* end = is_read ? FindIn(meter->ends, partition) : nullptr)
      rows.Set("lag", std::max<int64_t>(*end - offset, 0));
    const PartitionTotals& totals = position.totals[partition];
    rows.Set("rows", totals.rows).Set("bytes", totals.bytes);
  }
}

void AddCapturedTable(const Observation& seen, const Relation& table, SystemRows& rows) {
  const JobStatus* status = FindIn(*seen.snapshot.jobs, table.id);
  if (status == nullptr) return;
  const bool is_copying = status->state != JobState::kLive && status->state != JobState::kHalted;
  rows.Add()
      .Set("schema", table.schema)
      .Set("name", table.name)
      .Set("status", is_copying ? "snapshotting" : StateName(status->state))
      .SetIfAny("error", is_copying ? "" : ErrorToShow(seen.catalog, table, status->problem));
}

// The earliest moment since which the view, or anything that it reads, has not been up to date.
int64_t BehindSinceMicros(const Observation& seen, const Relation& view) {
  int64_t since = seen.now.micros;
  std::set<RelationId> visited;
  std::vector<RelationId> pending = view.depends_on;
  pending.push_back(view.id);
  while (!pending.empty()) {
    const RelationId id = pending.back();
    pending.pop_back();
    if (!visited.insert(id).second) continue;
    const JobMeter* job = FindIn(seen.readings.jobs, id);
    const SourceMeter* source = FindIn(seen.readings.sources, id);
    if (job != nullptr) since = std::min(since, job->behind_since.value_or(seen.now).micros);
    if (source != nullptr) since = std::min(since, source->behind_since.value_or(seen.now).micros);
    if (const RelationPtr input = seen.catalog.Find(id))
      pending.insert(pending.end(), input->depends_on.begin(), input->depends_on.end());
  }
  return since;
}

size_t StateBytes(const Relation& view, const storage::Version& version) {
  size_t bytes = 0;
  if (!view.plan) return bytes;
  for (const storage::KeyspaceId keyspace : JobKeyspaces(*view.plan, view.id))
    bytes += version.Keyspace(keyspace).EstimateBytes();
  return bytes;
}

// The time of the oldest change that the sink has not delivered.
int64_t UndeliveredSinceMicros(const Observation& seen, RelationId sink, const History& history) {
  if (history.last_change <= history.since) return seen.now.micros;
  const LoggedChanges oldest(seen.snapshot.version->Keyspace(ChangeLogKeyspace(sink)),
                             history.since);
  if (oldest.at_end()) return seen.now.micros;
  const std::chrono::microseconds time = std::chrono::milliseconds(TimestampOf(oldest.epoch()));
  return time.count() + kUnixEpochMicros;
}

void AddSink(const Observation& seen, const Relation& sink, const JobStatus& job,
             SystemRows& rows) {
  const DeliveryStatus delivery = seen.deliveries.StatusOf(sink.id).value_or(DeliveryStatus());
  std::string_view status = StateName(job.state);
  if (delivery.is_failing && job.state != JobState::kHalted)
    status = delivery.is_halted ? "halted" : "retrying";
  const bool blames_job =
      job.state == JobState::kHalted || (!delivery.is_failing && !job.problem.empty());
  const auto* connector = FindIn(sink.options, "connector");
  rows.Add()
      .Set("schema", sink.schema)
      .Set("name", sink.name)
      .Set("connector", connector != nullptr ? absl::AsciiStrToLower(*connector) : "table")
      .Set("status", status)
      .SetIfAny("error",
                ErrorToShow(seen.catalog, sink, blames_job ? job.problem : delivery.last_error));

  const storage::Version& version = *seen.snapshot.version;
  int64_t since = BehindSinceMicros(seen, sink);
  if (const std::optional<History> history = ReadHistory(version, sink.id)) {
    const DeliveryTotals totals = DeliveryTotals::Read(version.Keyspace(DeliveryKeyspace(sink.id)));
    rows.Set("rows", totals.rows)
        .Set("bytes", totals.bytes)
        .Set("refused", totals.refused)
        .Set("failures", std::max(totals.failures, delivery.failures))
        .Set("backlog_bytes", history->bytes);
    since = std::min(since, UndeliveredSinceMicros(seen, sink.id, *history));
  }
  rows.Set("lag", IntervalText(seen.now.micros - since))
      .Set("late_rows", ReadLateCount(version.Keyspace(LateRowsKeyspace(sink.id))));
}

// Calls `add` for each job of this kind that may be listed, also one that is still being created.
template <typename Add>
void ForEachJob(const Observation& seen, RelationKind kind, const Add& add) {
  for (const auto& [id, status] : *seen.snapshot.jobs) {
    const JobMeter* meter = FindIn(seen.readings.jobs, id);
    if (meter == nullptr) continue;
    const RelationPtr listed = seen.catalog.Find(id);
    if (listed == nullptr && status.state != JobState::kBackfilling) continue;
    const Relation& relation = listed != nullptr ? *listed : *meter->relation;
    if (relation.kind == kind && MayList(seen.catalog, relation)) add(relation, status, *meter);
  }
}

}  // namespace

void AddSourceRows(const Observation& seen, SystemRows& rows) {
  for (const auto& [id, relation] : seen.catalog.relations()) {
    if (relation->feed.kind == FeedKind::kNone || relation->feed.is_sink() ||
        !MayList(seen.catalog, *relation))
      continue;
    if (relation->feed.kind == FeedKind::kCaptured) {
      AddCapturedTable(seen, *relation, rows);
    } else {
      AddSource(seen, *relation, rows);
    }
  }
}

void AddViewRows(const Observation& seen, SystemRows& rows) {
  const storage::Version& version = *seen.snapshot.version;
  const auto add = [&](const Relation& view, const JobStatus& status, const JobMeter& meter) {
    rows.Add()
        .Set("schema", view.schema)
        .Set("name", view.name)
        .Set("status", StateName(status.state))
        .SetIfAny("error", ErrorToShow(seen.catalog, view, status.problem))
        .Set("rows", ReadRowCount(version.Keyspace(kCountersKeyspace), view.id));
    if (rows.Wants("state_bytes")) rows.Set("state_bytes", StateBytes(view, version));
    rows.Set("cpu_time", IntervalText(meter.cpu_time / std::chrono::microseconds(1)))
        .Set("freshness", IntervalText(seen.now.micros - BehindSinceMicros(seen, view)))
        .Set("backfill_progress", meter.backfilled)
        .Set("late_rows", ReadLateCount(version.Keyspace(LateRowsKeyspace(view.id))));
  };
  ForEachJob(seen, RelationKind::kMaterializedView, add);
}

void AddWatermarkRows(const Observation& seen, SystemRows& rows) {
  const auto add = [&](const Relation& job, const JobStatus& /*status*/, const JobMeter& meter) {
    int64_t least = kTimestampInfinity.micros;
    for (const WatermarkReading& reading : meter.watermarks) {
      if (reading.watermark.counts) least = std::min(least, reading.watermark.value);
    }
    for (const auto& [input, partition, watermark] : meter.watermarks) {
      rows.Add().Set("schema", job.schema).Set("view", job.name);
      if (const RelationPtr source = seen.catalog.Find(input)) rows.Set("source", source->name);
      rows.Set("partition", partition);
      if (watermark.value != kNoWatermark) rows.Set("watermark", TimestampTz{watermark.value});
      rows.Set("idle", watermark.is_idle)
          .Set("holds_back", watermark.counts && watermark.value == least)
          .SetIfAny("warning", ErrorToShow(seen.catalog, job, watermark.warning));
    }
  };
  ForEachJob(seen, RelationKind::kMaterializedView, add);
  ForEachJob(seen, RelationKind::kSink, add);
}

void AddSinkRows(const Observation& seen, SystemRows& rows) {
  const auto add = [&](const Relation& sink, const JobStatus& status, const JobMeter& /*meter*/) {
    AddSink(seen, sink, status, rows);
  };
  ForEachJob(seen, RelationKind::kSink, add);
}

}  // namespace freshet
