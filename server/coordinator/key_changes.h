// Applies a topic's upserts to a table, and carries unchanged values across a change of key.
//
// Debezium sends such a change as a delete and a create with one LSN, and leaves large values out
// of the create. The two may be in different partitions, and both may come again later.
//
// Rule:  a create takes what it lacks from the row that its delete removed, and takes the same
//        whenever it comes again. If it is ahead of its delete it waits, and its key's later
//        changes wait behind it.
// State: what each create took; each partition's last deleted row; rows whose deletes announce a
//        create that has not come; the changes that wait.
// Cost:  those rows are applied one at a time, and all others in batches.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/connectors/source.h"
#include "sql/dataflow/upsert_table.h"

namespace freshet {

class KeyChanges {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  // Told of each change that is passed over because nothing has the values that it leaves out.
  using OnOrphan = std::function<void(int32_t partition, int64_t offset)>;

  // `rows`, `store` and `clock` outlive this.
  KeyChanges(const Relation& table, UpsertTable& rows, storage::Store& store, const Clock& clock,
             OnOrphan on_orphan);

  // The chunk has no misfits. `log` is as for UpsertTable.
  void Apply(const SourceChunk& chunk, bool has_other_partitions, ChangeLog* log);
  void Truncate(ChangeLog* log);

  // Ends the waits that have lasted too long since the reader was last behind or cut off. Returns
  // whether there were any.
  bool ExpireWaits(bool is_behind, ChangeLog* log);

  void Stage();

 private:
  struct Change {
    size_t bytes() const { return sizeof(Change) + row.size(); }

    int32_t partition = 0;
    int64_t offset = 0;
    bool deletes = false;
    bool announces_create = false;
    std::optional<int64_t> lsn;
    std::vector<uint32_t> kept_columns;
    std::string row;
  };

  // Its first change is a create that is ahead of its delete.
  struct Queue {
    std::deque<Change> changes;
    TimePoint since;
  };
  using Queues = std::map<std::string, Queue, std::less<>>;  // By key.

  bool NeedsOwnStep(const SourceChunk& chunk, size_t half) const;
  void ApplyRange(const SourceChunk& chunk, uint32_t first, uint32_t end, ChangeLog* log);
  void Drain(std::string key, bool gives_up, ChangeLog* log);
  bool TryApply(const Change& change, const std::string& key, bool may_wait, ChangeLog* log);
  void RememberDeleted(const Change& change, const std::string& row);
  std::optional<std::string> FindOrigin(const Change& create, const std::string& key,
                                        const Batch& row, bool may_wait);
  std::optional<std::string> TakeDeleted(int64_t lsn);

  std::optional<std::string> Read(const std::string& name) const;
  void Write(std::string name, std::optional<std::string> value);
  void StageWrites();
  std::string EncodeQueues() const;
  void DecodeQueues(std::string_view record);

  Layout layout_;
  storage::KeyspaceId keyspace_;
  UpsertTable& rows_;
  storage::Store& store_;
  const Clock& clock_;
  OnOrphan on_orphan_;
  bool has_other_partitions_ = false;

  Queues queues_;
  std::multimap<int64_t, std::string> awaited_;  // The LSN that each queue's key waits for.
  size_t queued_bytes_ = 0;
  bool queues_changed_ = false;
  TimePoint behind_at_;

  std::map<int32_t, int64_t> last_deletes_;                   // Their LSNs, by partition.
  std::map<std::string, std::optional<std::string>> writes_;  // Not yet staged.
  size_t written_bytes_ = 0;
};

}  // namespace freshet
