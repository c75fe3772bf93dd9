// Joins two tables.
//
// Rule:  each record restates the results that its key is in, at the greater of its time and the
//        other row's. A result that is not there is a tombstone, whether or not it was before.
// State: by both keys, each key's two rows. By a foreign key, the right rows, the left rows by
//        (foreign key, own key), and each left key's foreign key.
// Cost:  a look-up for each record. A right record of a foreign key reads the rows that refer to
// it.
#include <algorithm>

#include "sql/dataflow/record_joins.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

// A table's row as it is stored: its time and then its values. Without one, both are nothing.
struct TimedRow {
  explicit TimedRow(std::string_view stored) {
    if (stored.empty()) return;
    const char* in = stored.data();
    time = static_cast<int64_t>(ReadVarint(in));
    values = {in, stored.data() + stored.size()};
  }

  static void Append(int64_t time, std::string_view values, std::string& out) {
    AppendVarint(static_cast<uint64_t>(time), out);
    out += values;
  }

  int64_t time = 0;
  std::string_view values;
};

class JoinOfTables : public RecordJoinOperator {
 protected:
  using RecordJoinOperator::RecordJoinOperator;

  // `own` is empty for a tombstone.
  void Restate(int64_t time, std::string_view cause, std::string_view key, size_t side,
               std::string_view own, const TimedRow& other) {
    const bool is_there = own.empty() ? !other.values.empty() && Keeps(1 - side)
                                      : !other.values.empty() || Keeps(side);
    time = std::max(time, other.time);
    if (is_there) return Give(time, cause, key, side, own, other.values);
    output().Add(time, /*is_deleted=*/true, {cause, key, {}, {}});
  }

  // Returns the values, or nothing for a tombstone.
  static std::string_view Store(const Batch& records, const ByteRows& values, size_t row,
                                std::string& stored) {
    stored.clear();
    if (DeletionsOf(records)[row]) return {};
    TimedRow::Append(TimesOf(records)[row], values[row], stored);
    return values[row];
  }
};

class TablesJoin final : public JoinOfTables {
 public:
  TablesJoin(const Plan& plan, const JobContext& context, Outlet outlet)
      : JoinOfTables(plan, context, outlet), rows_(AddCache(0, 2)) {}

  void Push(size_t side, const Batch& records) override {
    const std::vector<uint32_t> entries = rows_.Load(MatchKeysOf(records));
    const ByteRows causes = CausesOf(records);
    const ByteRows keys = RowsOf(records, record_head::kWidth, join().keys);
    const ByteRows values = ValuesOf(side, records);
    for (size_t row = 0; row < entries.size(); ++row) {
      const std::string_view own = Store(records, values, row, rows_.Change(entries[row], side));
      Restate(TimesOf(records)[row], causes[row], keys[row], side, own,
              TimedRow(rows_.parts(entries[row])[1 - side]));
    }
    output().Emit();
    EndBatch(records.bytes());
  }

 private:
  RecordCache& rows_;
};

class ForeignKeyJoin final : public JoinOfTables {
 public:
  ForeignKeyJoin(const Plan& plan, const JobContext& context, Outlet outlet)
      : JoinOfTables(plan, context, outlet),
        right_rows_(AddCache(0, 1)),
        foreign_keys_(AddCache(1, 1)),
        left_rows_(context, Keyspace(2)) {}

  void Push(size_t side, const Batch& records) override {
    const std::vector<uint32_t> right = right_rows_.Load(MatchKeysOf(records));
    if (side == 0) {
      PushLeft(records, right);
    } else {
      PushRight(records, right);
    }
    output().Emit();
    EndBatch(records.bytes());
  }

 private:
  void PushLeft(const Batch& records, std::span<const uint32_t> right) {
    const std::vector<uint32_t> own = foreign_keys_.Load(OwnKeysOf(records));
    const ByteRows causes = CausesOf(records);
    const ByteRows keys = RowsOf(records, record_head::kWidth + join().keys, join().own_keys);
    const ByteRows values = ValuesOf(0, records);
    std::string key;
    std::string stored;
    for (size_t row = 0; row < own.size(); ++row) {
      const int64_t time = TimesOf(records)[row];
      const bool is_deleted = DeletionsOf(records)[row];
      const bool refers = !is_deleted && CanMatch(records, row);
      const std::string_view now = refers ? right_rows_.key(right[row]) : std::string_view();
      const std::string_view own_key = foreign_keys_.key(own[row]);
      if (const std::string& before = *foreign_keys_.parts(own[row]); before != now) {
        if (!before.empty()) left_rows_.run().Delete(key.assign(before).append(own_key));
        foreign_keys_.Change(own[row]) = now;
      }
      if (refers) {
        stored.clear();
        AppendSized(keys[row], stored);
        TimedRow::Append(time, values[row], stored);
        left_rows_.run().Put(key.assign(now).append(own_key), stored);
      }
      Restate(time, causes[row], keys[row], 0, is_deleted ? std::string_view() : values[row],
              TimedRow(refers ? *right_rows_.parts(right[row]) : std::string_view()));
    }
    left_rows_.StageIfLarge();
  }

  void PushRight(const Batch& records, std::span<const uint32_t> entries) {
    left_rows_.Stage();
    const storage::KeyspaceView left_rows = left_rows_.Head();
    const bool has_left_rows = !IsEmpty(left_rows);
    const ByteRows causes = CausesOf(records);
    const ByteRows values = ValuesOf(1, records);
    for (size_t row = 0; row < entries.size(); ++row) {
      const bool was_there = !right_rows_.parts(entries[row])->empty();
      const std::string_view own = Store(records, values, row, right_rows_.Change(entries[row]));
      if (!has_left_rows || (own.empty() && !was_there)) continue;
      for (storage::Cursor left = left_rows.ScanPrefix(right_rows_.key(entries[row]));
           left.Next();) {
        const char* in = left.value().data();
        const std::string_view key = ReadSized(in);
        Restate(TimesOf(records)[row], causes[row], key, 1, own,
                TimedRow({in, left.value().data() + left.value().size()}));
      }
    }
  }

  void Drain() override { left_rows_.Stage(); }

  RecordCache& right_rows_;
  RecordCache& foreign_keys_;
  StateWriter left_rows_;
};

}  // namespace

std::unique_ptr<Operator> MakeTablesJoin(const Plan& plan, const JobContext& context,
                                         Outlet outlet) {
  return std::make_unique<TablesJoin>(plan, context, outlet);
}

std::unique_ptr<Operator> MakeForeignKeyJoin(const Plan& plan, const JobContext& context,
                                             Outlet outlet) {
  return std::make_unique<ForeignKeyJoin>(plan, context, outlet);
}

}  // namespace freshet
