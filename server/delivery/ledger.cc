#include "server/delivery/ledger.h"

#include <algorithm>
#include <utility>

#include "sql/dataflow/error_list.h"
#include "sql/types/text_format.h"
#include "sql/types/wall_time.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

constexpr std::string_view kTotalsKey = "t";

std::string RefusalKey(uint64_t number) {
  std::string key(kErrorEntryPrefix);
  AppendBigEndian(number, key);
  return key;
}

uint64_t OldestListed(uint64_t end) { return end - std::min<uint64_t>(end, Ledger::kMaxListed); }

}  // namespace

DeliveryTotals DeliveryTotals::Read(const storage::KeyspaceView& stored) {
  DeliveryTotals totals;
  const std::optional<std::string> record = stored.Get(kTotalsKey);
  if (!record) return totals;
  const char* in = record->data();
  for (uint64_t* field : {&totals.rows, &totals.bytes, &totals.refused, &totals.failures,
                          &totals.committed, &totals.attempt})
    *field = ReadVarint(in);
  return totals;
}

Ledger::Ledger(const storage::KeyspaceView& stored, const Clock& clock)
    : clock_(clock),
      totals_(DeliveryTotals::Read(stored)),
      listed_end_(static_cast<uint64_t>(ReadErrorCount(stored))) {}

void Ledger::Add(const Batch& rows, size_t row, std::string_view cause) {
  const std::string message = ShortenedForList(std::string(cause));
  const std::string record = ShortenedForList(DescribeRow(rows.columns, row));
  entries_.push_back(EncodeErrorEntry({"", message, record, WallTime(clock_), 1}));
  if (entries_.size() > kMaxListed) entries_.pop_front();
  ++newly_refused_;
}

storage::RunPtr Ledger::RecordAttempt(Epoch position) {
  storage::RunBuilder run;
  const uint64_t end = totals_.refused + std::exchange(newly_refused_, 0);
  for (uint64_t number = OldestListed(listed_end_); number < listed_end_; ++number) {
    if (number < OldestListed(end) || number >= end) run.Delete(RefusalKey(number));
  }
  uint64_t number = end - entries_.size();
  for (const std::string& entry : std::exchange(entries_, {})) run.Put(RefusalKey(number++), entry);
  listed_end_ = end;

  std::string summary;
  AppendVarint(ZigZag(static_cast<int64_t>(end)), summary);
  run.Put(kErrorSummaryKey, summary);
  totals_.attempt = position;
  PutTotals(run);
  return run.Finish();
}

storage::RunPtr Ledger::RecordCommit(Epoch position) {
  totals_.refused = listed_end_;
  totals_.committed = position;
  totals_.attempt = 0;
  storage::RunBuilder run;
  PutTotals(run);
  return run.Finish();
}

void Ledger::PutTotals(storage::RunBuilder& run) const {
  std::string record;
  for (const uint64_t field : {totals_.rows, totals_.bytes, totals_.refused, totals_.failures,
                               totals_.committed, totals_.attempt})
    AppendVarint(field, record);
  run.Put(kTotalsKey, record);
}

}  // namespace freshet
