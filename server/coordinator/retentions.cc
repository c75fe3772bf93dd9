#include "server/coordinator/retentions.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/time_queue.h"
#include "sql/types/wall_time.h"

namespace freshet {
namespace {

constexpr int64_t kMarksPerRetention = 64;

int64_t RetainedMicros(const Relation& relation) { return relation.timing.retention_ms * 1000; }

std::string KeyAfterRows(const Relation& relation, Epoch epoch, int64_t next_row_id) {
  if (relation.kind != RelationKind::kTable) return LogPosition{epoch + 1, 0}.Key();
  const Value id = Value::Of(TypeId::kInt64, next_row_id);
  return std::string(EncodeKeys({&id.column(), 1}, 1)[0]);
}

int64_t CountChunkRows(const storage::KeyspaceView& rows, const Layout& layout,
                       std::string_view end) {
  int64_t count = 0;
  for (storage::Cursor chunks = rows.ScanPrefix(""); chunks.Next() && chunks.key() < end;) {
    const Batch chunk = DecodeChunk(chunks.value(), layout.types, {});
    count = std::accumulate(chunk.weights.begin(), chunk.weights.end(), count);
  }
  return count;
}

}  // namespace

void Retentions::Follow(const Catalog& catalog) {
  std::erase_if(retained_, [&](const auto& entry) {
    const RelationPtr relation = catalog.Find(entry.first);
    if (relation != nullptr && relation->timing.retention_ms > 0) return false;
    machinery_.store.StageDrop(RetentionKeyspace(entry.first));
    return true;
  });
  for (const auto& [id, relation] : catalog.relations()) {
    if (relation->timing.retention_ms == 0) continue;
    Retained& retained = retained_[id];
    if (std::exchange(retained.relation, relation) != nullptr) continue;
    retained.log = upstreams_.Log(id);
    storage::Cursor marks = machinery_.store.Head(RetentionKeyspace(id)).ScanPrefix("");
    if (marks.Next()) retained.oldest_mark = ReadTimeKey(marks.key());
    retained.has_unmarked_rows = !retained.oldest_mark;
  }
}

void Retentions::Mark(Retained& retained, int64_t now, std::string_view end) {
  const int64_t grain = RetainedMicros(*retained.relation) / kMarksPerRetention;
  const int64_t time = (now / grain + 1) * grain;
  std::string key;
  AppendTimeKey(time, key);
  storage::RunBuilder run;
  run.Put(key, end);
  machinery_.store.Stage(RetentionKeyspace(retained.relation->id), run.Finish());
  retained.oldest_mark = std::min(time, retained.oldest_mark.value_or(time));
}

void Retentions::DropBefore(Retained& retained, int64_t time, const Dropped& dropped) {
  const Relation& relation = *retained.relation;
  storage::Store& store = machinery_.store;
  storage::RunBuilder passed;
  std::string end;
  retained.oldest_mark.reset();
  for (storage::Cursor marks = store.Head(RetentionKeyspace(relation.id)).ScanPrefix("");
       !retained.oldest_mark && marks.Next();) {
    if (ReadTimeKey(marks.key()) > time) {
      retained.oldest_mark = ReadTimeKey(marks.key());
    } else {
      end = marks.value();
      passed.Delete(marks.key());
    }
  }
  store.Stage(RetentionKeyspace(relation.id), passed.Finish());
  const storage::KeyspaceId rows = RowsKeyspace(relation.id);
  if (relation.kind != RelationKind::kTable)
    dropped(relation.id, CountChunkRows(store.Head(rows), relation.layout, end));
  store.StageDeleteRange(rows, "", end);
}

bool Retentions::EndEpoch(Epoch epoch, int64_t next_row_id, const Dropped& dropped) {
  bool changed = false;
  for (auto& [id, retained] : retained_) {
    const int64_t now = WallTime(machinery_.clock).micros;
    if (std::exchange(retained.has_unmarked_rows, false) || retained.log->ChangedThisEpoch()) {
      Mark(retained, now, KeyAfterRows(*retained.relation, epoch, next_row_id));
      changed = true;
    }
    const int64_t expired = now - RetainedMicros(*retained.relation);
    if (retained.oldest_mark && *retained.oldest_mark <= expired) {
      DropBefore(retained, expired, dropped);
      changed = true;
    }
  }
  return changed;
}

}  // namespace freshet
