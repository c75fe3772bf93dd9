// What a sink remembers of its deliveries: its totals, and the rows that its target refused.
//
// Refused rows are stored before the target commits, so that a crash between the two loses none.
// They are numbered, and a transaction that is tried again replaces those of its last attempt.
//
// Stored form, in DeliveryKeyspace: an error list (error_list.h), and the totals under one key.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "server/connectors/sink.h"
#include "storage/runtime/clock.h"
#include "storage/store/version.h"

namespace freshet {

struct DeliveryTotals {
  static DeliveryTotals Read(const storage::KeyspaceView& stored);

  uint64_t rows = 0;  // Changes that the target took. An update is one.
  uint64_t bytes = 0;
  uint64_t refused = 0;
  uint64_t failures = 0;  // Of attempts to connect or deliver.

  Epoch committed = 0;  // The last position that the target was given.
  Epoch attempt = 0;    // That of a transaction which may have committed since, or 0.
};

class Ledger final : public Refusals {
 public:
  static constexpr size_t kMaxListed = 10'000;

  Ledger(const storage::KeyspaceView& stored, const Clock& clock);  // `clock` outlives this.

  DeliveryTotals& totals() { return totals_; }

  void Add(const Batch& rows, size_t row, std::string_view cause) override;
  uint64_t newly_refused() const { return newly_refused_; }

  // Whether the list in the store is not that of the attempt under way.
  bool HasNews() const { return newly_refused_ > 0 || listed_end_ > totals_.refused; }

  // Each returns what to store. RecordCommit follows the target's commit of the last attempt.
  storage::RunPtr RecordAttempt(Epoch position);
  storage::RunPtr RecordCommit(Epoch position);

 private:
  void PutTotals(storage::RunBuilder& run) const;

  const Clock& clock_;
  DeliveryTotals totals_;
  uint64_t listed_end_;  // The number after that of the last row stored.

  uint64_t newly_refused_ = 0;
  std::deque<std::string> entries_;  // The newest of those.
};

}  // namespace freshet
