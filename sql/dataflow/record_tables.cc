#include "sql/dataflow/record_tables.h"

#include <algorithm>
#include <array>
#include <utility>

#include "sql/types/value.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

class TableOperator : public RecordOperator {
 public:
  void Push(size_t /*port*/, const Batch& records) final {
    Apply(records, keys_.Load(HashedKeys(records, key_.columns)));
    EndBatch(records.bytes());
  }

  void Finish() final {
    Flush();
    if (!key_.lasts || greatest_time() == expired_at_) return;
    expired_at_ = greatest_time();
    const Column first_kept = NumbersAsColumn(std::array{expired_at_ - *key_.lasts + 1});
    Expire(std::string(EncodeKeys({&first_kept, 1}, 1)[0]));
  }

 protected:
  TableOperator(const Plan& plan, const TableKey& key, const JobContext& context, Outlet outlet)
      : RecordOperator(plan, context, outlet),
        key_(key),
        keys_(AddCache(0, 1)),
        output_(plan.types, {kCauseColumns, plan.types.size() - record_head::kWidth}, outlet) {
    numbers().resize(1);
    expired_at_ = greatest_time();
  }

  virtual void Apply(const Batch& records, std::span<const uint32_t> entries) = 0;
  virtual void Expire(const std::string& end) = 0;

  // To be called with each record in turn.
  void NoteTime(int64_t time) {
    if (key_.lasts) greatest_time() = std::max(greatest_time(), time);
  }

  // A key that has expired is forgotten at the end of that step.
  bool HasExpired(const Batch& records, size_t row) {
    return EndsBefore(greatest_time(), records, row);
  }
  bool IsForgotten(const Batch& records, size_t row) const {
    return EndsBefore(expired_at_, records, row);
  }

  static ByteRows BodiesOf(const Batch& records) {
    return RowsOf(records, record_head::kWidth, records.columns.size() - record_head::kWidth);
  }

  RecordCache& keys() { return keys_; }
  RecordAssembler& output() { return output_; }

 private:
  int64_t& greatest_time() { return numbers()[0]; }

  bool EndsBefore(int64_t time, const Batch& records, size_t row) const {
    return key_.lasts &&
           records.columns[key_.columns[0]].values<int64_t>()[row] <= time - *key_.lasts;
  }

  const TableKey& key_;
  RecordCache& keys_;
  RecordAssembler output_;
  int64_t expired_at_ = 0;
};

class NetRecordsOperator final : public TableOperator {
 public:
  NetRecordsOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : TableOperator(plan, std::get<NetRecords>(TimeNodeOf<Records>(plan)->kind).key, context,
                      outlet) {}

 private:
  struct Held {
    uint32_t entry;
    int64_t time;
    bool is_deleted;
    bool is_forgotten;
    std::string_view cause;
    std::string_view body;
  };

  // Of tombstones in a row, the first is what deleted the key.
  void Apply(const Batch& records, std::span<const uint32_t> entries) override {
    const ByteRows& causes = held_bytes_.emplace_back(CausesOf(records));
    const ByteRows& bodies = held_bytes_.emplace_back(BodiesOf(records));
    for (size_t row = 0; row < entries.size(); ++row) {
      NoteTime(TimesOf(records)[row]);
      const Held record{entries[row],
                        TimesOf(records)[row],
                        DeletionsOf(records)[row],
                        IsForgotten(records, row),
                        causes[row],
                        bodies[row]};
      if (record.entry >= places_.size()) places_.resize(record.entry + 1);
      uint32_t& place = places_[record.entry];
      if (place >= held_.size() || held_[place].entry != record.entry) {
        place = static_cast<uint32_t>(held_.size());
        held_.push_back(record);
      } else if (!record.is_deleted || !held_[place].is_deleted) {
        held_[place] = record;
      }
    }
  }

  // A slow partition can still change a key that is forgotten, and that may have been given.
  void Drain() override {
    for (const Held& record : held_) {
      if (!record.is_forgotten) {
        const bool was_present = !keys().parts(record.entry)->empty();
        if (record.is_deleted && !was_present) continue;
        if (record.is_deleted == was_present) keys().Change(record.entry) = was_present ? "" : "+";
      }
      output().Add(record.time, record.is_deleted, {record.cause, record.body});
    }
    output().Emit();
    held_.clear();
    held_bytes_.clear();
  }

  void Expire(const std::string& end) override { keys().TakeRange("", end); }

  std::vector<Held> held_;
  std::list<ByteRows> held_bytes_;
  std::vector<uint32_t> places_;  // By entry. One counts only if that Held has the entry.
};

// A stored row is its body. If its time and its cause are taken back with it, they come first, with
// the body's width: its table may have gained columns since.
class LatestRowsOperator final : public TableOperator {
 public:
  LatestRowsOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : TableOperator(plan, std::get<LatestRows>(TimeNodeOf<Records>(plan)->kind).key, context,
                      outlet) {}

 private:
  void Apply(const Batch& records, std::span<const uint32_t> entries) override {
    const bool takes_new_head = NodeAs<LatestRows>().takes_new_head;
    const ByteRows causes = CausesOf(records);
    const ByteRows bodies = BodiesOf(records);
    for (size_t row = 0; row < entries.size(); ++row) {
      const int64_t time = TimesOf(records)[row];
      NoteTime(time);
      if (HasExpired(records, row)) continue;
      std::string& stored = keys().Change(entries[row]);
      if (!stored.empty() && takes_new_head) {
        output().Add(time, false, {causes[row], stored}, -1);
      } else if (!stored.empty()) {
        TakeBack(stored);
      }
      stored.clear();
      if (DeletionsOf(records)[row]) continue;
      if (!takes_new_head) {
        AppendVarint(static_cast<uint64_t>(time), stored);
        AppendSized(causes[row], stored);
        AppendVarint(body_types().size(), stored);
      }
      stored += bodies[row];
      output().Add(time, false, {causes[row], bodies[row]});
    }
    output().Emit();
  }

  void TakeBack(std::string_view stored) {
    const char* in = stored.data();
    const auto time = static_cast<int64_t>(ReadVarint(in));
    const std::string_view cause = ReadSized(in);
    const size_t width = ReadVarint(in);
    const std::string_view body(in, stored.data() + stored.size());
    if (width == body_types().size()) return output().Add(time, false, {cause, body}, -1);
    std::vector<Column> columns = DecodeRows({&body, 1}, body_types().first(width));
    for (const Type type : body_types().subspan(width))
      columns.push_back(Value::Null(type).column());
    output().Add(time, false, {cause, EncodeRows(columns, 1)[0]}, -1);
  }

  std::span<const Type> body_types() const {
    return std::span(plan().types).subspan(record_head::kWidth);
  }

  void Expire(const std::string& end) override {
    keys().TakeRange("", end, [this](std::string_view /*key*/, auto parts) { TakeBack(parts[0]); });
    output().Emit();
  }
};

}  // namespace

std::unique_ptr<Operator> MakeNetRecords(const Plan& plan, const JobContext& context,
                                         Outlet outlet) {
  return std::make_unique<NetRecordsOperator>(plan, context, outlet);
}

std::unique_ptr<Operator> MakeLatestRows(const Plan& plan, const JobContext& context,
                                         Outlet outlet) {
  return std::make_unique<LatestRowsOperator>(plan, context, outlet);
}

}  // namespace freshet
