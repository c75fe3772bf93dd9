// Maintains a RecordJoin. Each kind explains itself in its file: record_lookup.cc,
// record_streams.cc and record_table_joins.cc.
#pragma once

#include <cstddef>
#include <memory>

#include "sql/dataflow/record_operator.h"

namespace freshet {

// What the kinds share.
class RecordJoinOperator : public RecordOperator {
 protected:
  RecordJoinOperator(const Plan& plan, const JobContext& context, Outlet outlet)
      : RecordOperator(plan, context, outlet),
        join_(NodeAs<RecordJoin>()),
        output_(plan.types, {kCauseColumns, join_.ResultKeys(), ValueCount(0), ValueCount(1)},
                outlet) {}

  const RecordJoin& join() const { return join_; }
  bool Keeps(size_t side) const { return side == 0 ? join_.keeps_left : join_.keeps_right; }
  RecordAssembler& output() { return output_; }

  size_t ValueCount(size_t side) const {
    return plan().inputs[side].types.size() - join_.FirstValue(side);
  }
  ByteRows ValuesOf(size_t side, const Batch& records) const {
    return RowsOf(records, join_.FirstValue(side), ValueCount(side));
  }
  HashedKeys MatchKeysOf(const Batch& records) const {
    return KeysOf(records, record_head::kWidth, join_.keys);
  }
  HashedKeys OwnKeysOf(const Batch& records) const {
    return KeysOf(records, record_head::kWidth + join_.keys, join_.own_keys);
  }
  static bool CanMatch(const Batch& records, size_t row) {
    return !records.columns[record_head::kWidth].IsNull(row);
  }

  // `own` and `other` are the values of `side` and of the other side, or empty for NULLs.
  void Give(int64_t time, std::string_view cause, std::string_view key, size_t side,
            std::string_view own, std::string_view other) {
    output_.Add(time, /*is_deleted=*/false,
                {cause, key, side == 0 ? own : other, side == 0 ? other : own});
  }

 private:
  const RecordJoin& join_;
  RecordAssembler output_;
};

std::unique_ptr<Operator> MakeStreamTableJoin(const Plan& plan, const JobContext& context,
                                              Outlet outlet);
std::unique_ptr<Operator> MakeStreamsJoin(const Plan& plan, const JobContext& context,
                                          Outlet outlet);
std::unique_ptr<Operator> MakeTablesJoin(const Plan& plan, const JobContext& context,
                                         Outlet outlet);
std::unique_ptr<Operator> MakeForeignKeyJoin(const Plan& plan, const JobContext& context,
                                             Outlet outlet);

}  // namespace freshet
