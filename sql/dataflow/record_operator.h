// The frame of the operators of sql/plan/record_nodes.h. Their results depend on the order of their
// input, so each takes one batch at a time and has no shards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sql/dataflow/record_cache.h"
#include "sql/dataflow/time_operators.h"
#include "sql/plan/record_nodes.h"

namespace freshet {

// Each has up to three keyspaces of its own, numbered from 0, and then these.
inline constexpr uint16_t kWaitingRecordsPart = 3;
inline constexpr uint16_t kRecordNumbersPart = 4;

class RecordOperator : public Operator {
 public:
  void Finish() override { Flush(); }
  size_t cache_bytes() const final;
  void Evict() final;

 protected:
  // `plan` outlives it.
  RecordOperator(const Plan& plan, const JobContext& context, Outlet outlet);

  template <typename Node>
  const Node& NodeAs() const {
    return std::get<Node>(TimeNodeOf<Records>(plan_)->kind);
  }
  const Plan& plan() const { return plan_; }
  const JobContext& context() const { return context_; }
  const Outlet& outlet() const { return outlet_; }
  storage::KeyspaceId Keyspace(uint16_t part) const;

  RecordCache& AddCache(uint16_t part, size_t strings);

  // A few numbers that last, such as the greatest time. Empty at first, and stored by Flush.
  std::vector<int64_t>& numbers() { return numbers_; }

  // Before the caches are written: hands on or stages what is held back.
  virtual void Drain() {}
  void Flush();

  // After each batch. It flushes if much has changed or memory is short.
  void EndBatch(size_t batch_bytes);

 private:
  const Plan& plan_;
  const JobContext& context_;
  Outlet outlet_;
  std::list<RecordCache> caches_;
  Reservation memory_;
  size_t unflushed_bytes_ = 0;
  std::vector<int64_t> numbers_;
  std::vector<int64_t> stored_numbers_;
};

inline std::span<const int64_t> TimesOf(const Batch& records) {
  return records.columns[record_head::kTime].values<int64_t>();
}
inline std::span<const bool> DeletionsOf(const Batch& records) {
  return records.columns[record_head::kDeleted].values<bool>();
}
inline std::span<const int32_t> PartitionsOf(const Batch& records) {
  return records.columns[record_head::kPartition].values<int32_t>();
}

// Some neighbouring columns, as keys or as rows.
HashedKeys KeysOf(const Batch& records, size_t first, size_t count);
ByteRows RowsOf(const Batch& records, size_t first, size_t count);

// A record's headers and partition, which an output takes from its cause.
inline constexpr size_t kCauseColumns = record_head::kWidth - record_head::kHeaders;
inline ByteRows CausesOf(const Batch& records) {
  return RowsOf(records, record_head::kHeaders, kCauseColumns);
}

// `length` is not negative.
inline int64_t SaturatedSum(int64_t time, int64_t length) {
  return std::min(time, INT64_MAX - length) + length;
}

std::string NullRow(std::span<const Type> types);

Column NumbersAsColumn(std::span<const int64_t> numbers);

// The greatest time that no backlog can hold earlier records than.
int64_t HorizonMillis(const JobContext& context);

// Gathers records from the encoded rows of neighbouring columns, and hands them on in batches.
class RecordAssembler {
 public:
  // `widths` are the numbers of columns in the pieces that follow the time and the mark.
  RecordAssembler(std::span<const Type> types, const std::vector<size_t>& widths, Outlet outlet);

  // It copies the pieces. An empty one is all NULL.
  void Add(int64_t time, bool is_deleted, std::initializer_list<std::string_view> pieces,
           int64_t weight = 1);
  void Emit();

 private:
  struct Piece {
    std::span<const Type> types;
    std::string nulls;
    std::vector<std::string_view> rows;
  };

  Outlet outlet_;
  std::vector<Piece> pieces_;
  ColumnBuilder times_{TypeId::kInt64};
  ColumnBuilder deletions_{TypeId::kBool};
  std::vector<int64_t> weights_;
  Arena bytes_;
};

// `plan` is a Records, and outlives the operator.
std::unique_ptr<Operator> MakeRecordOperator(const Plan& plan, const TimeServices& services,
                                             Outlet outlet);

}  // namespace freshet
