// What a sink's connector implements. server/delivery calls it, on one thread for each sink.
//
// Changes reach a target in transactions of whole versions, each of which stores its position
// there. Any SqlError is an outage: it is shown, the writer is destroyed, and a new one goes on
// from the position that the target holds.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "sql/catalog/relation.h"
#include "sql/types/batch.h"
#include "sql/types/cancel_token.h"
#include "sql/types/epoch.h"

namespace freshet {

struct DeliveryReport;

// In the `found` of every sink with a connector: 32 random hex digits that no other sink has, not
// even one that had the same name.
inline constexpr const char* kSinkToken = "token";

// An update is a kBefore row and, next in the same batch, its kAfter row. Their keys are equal in
// SQL, but may be written differently, as 2.5 and 2.50 are.
enum class RowChange : uint8_t { kInsert, kDelete, kBefore, kAfter };

// Part of one version's net change. In SinkMode::kAppend it has only inserts, and only a sink with
// a key has updates. In kUpsert a key has one change a version.
struct SinkBatch {
  Batch rows;  // Never empty. All the sink's columns, with weights of 1 and -1.
  std::vector<RowChange> changes;
  Epoch version = 0;
  bool is_snapshot = false;  // Of what the inputs held when the sink was created.
};

// Rows that the target can never take. They go to freshet.errors, and the rest go on.
class Refusals {
 public:
  virtual ~Refusals() = default;
  virtual void Add(const Batch& rows, size_t row, std::string_view cause) = 0;
};

// Shows an outage that a writer waits out by itself, where throwing would lose its progress.
class Outages {
 public:
  virtual ~Outages() = default;
  virtual void Add(const SqlError& failure) = 0;
  virtual void End() = 0;
};

// One connection. Destroying it abandons the transaction under way, and waits a second at most.
class SinkWriter {
 public:
  virtual ~SinkWriter() = default;

  // What the last Commit of any writer of this sink was given, read once no earlier writer can
  // commit any more; 0 if there was none. Nothing if the target cannot tell.
  virtual std::optional<Epoch> StoredPosition() = 0;

  // Before each transaction, and also before one that turns out to have no changes. `position` is
  // what Commit will be given, and `outages` lasts until then.
  virtual void Begin(Epoch /*position*/, Outages& /*outages*/) {}

  // A transaction is one or more Writes, then Finish, which is the last chance to refuse a row,
  // then Commit, which returns how many bytes were sent in all.
  virtual void Write(const SinkBatch& batch, Refusals& refusals) = 0;
  virtual void Finish(Refusals& /*refusals*/) {}
  virtual uint64_t Commit(Epoch position) = 0;

  // Follows Commit. A target within this database commits only now, together with `report`.
  virtual bool CommitWith(const DeliveryReport& /*report*/) { return false; }
};

// How a target likes its transactions.
struct SinkHabits {
  // Between their starts, unless a FLUSH waits or `transaction_bytes` have gathered.
  std::chrono::milliseconds interval{0};

  // For a writer that drops what later rows replace. The interval grows towards this with the rate
  // of rows, by a second for each 200,000 a second.
  std::chrono::milliseconds busy_interval{0};

  // Of the change log. A transaction takes no further version once it has so many.
  size_t transaction_bytes = size_t{16} << 20;

  // Upserts and appends may come as the net change of the whole transaction, as if of one version.
  bool merges_versions = false;

  // A transaction that is tried again has the same versions, after a crash too. It costs a sync.
  bool repeats_attempts = false;
};

// Made for one sink, whose options it checks, without connecting. A `cancel` outlives what it is
// given for, and ends any wait within a fraction of a second.
class SinkTarget {
 public:
  virtual ~SinkTarget() = default;

  virtual SinkHabits habits() const = 0;

  // At CREATE: checks the target against the sink's columns and key, and may add to `feed.found`.
  // Waits up to 15 s.
  virtual void Prepare(Relation& sink, const CancelToken& cancel) = 0;

  // After DROP, or a CREATE that was rolled back: removes the stored position. As in
  // Connectors::Release.
  virtual void Release() {}

  virtual std::unique_ptr<SinkWriter> Open(const CancelToken& cancel) = 0;
};

}  // namespace freshet
