// An ASOF join, or a temporal one by event time.
//
// Rule:  the right input is sorted by key and position, and each left row meets the last before it.
//        A delete without a time takes the position of its key's last version.
// Cost:  that sort, and a binary search for each left row. Space is the right input.

#include <algorithm>
#include <tuple>
#include <utility>

#include "sql/dataflow/asof_join.h"
#include "sql/dataflow/matchable_rows.h"
#include "sql/dataflow/meetings.h"
#include "sql/query/query_memory.h"
#include "sql/query/time_joins.h"

namespace freshet {
namespace {

class NearestJoinStream final : public BatchStream {
 public:
  NearestJoinStream(const Plan& plan, StreamPtr left, StreamPtr right, const QueryContext& context)
      : nearness_(Nearness::Of(plan)),
        temporal_(TimeNodeOf<TemporalJoin>(plan)),
        left_(std::move(left)),
        right_(std::move(right)),
        memory_(context.budget, "join"),
        meetings_(plan, nullptr, context.eval) {}

  std::optional<Batch> Next() override {
    if (next_row_ == met_.size()) {
      const std::optional<Batch> batch = left_->Next();
      if (!batch) return std::nullopt;
      if (right_) Build();
      Search(*batch);
    }
    for (; next_row_ < met_.size() && !meetings_.IsFull(); ++next_row_)
      meetings_.Add(left_rows_[next_row_], 1, met_[next_row_]);
    return meetings_.Take();
  }

 private:
  struct Entry {
    std::pair<uint32_t, std::string_view> place() const { return {key, position}; }

    uint32_t key;
    std::string_view position;
    std::string_view row;  // Empty for a delete.
  };

  void Build() {
    std::vector<std::string_view> last_positions;  // By key.
    while (const std::optional<Batch> batch = right_->Next()) {
      Add(*batch, last_positions);
      memory_.Resize(index_.bytes() + copies_.bytes() + 2 * entries_.size() * sizeof(Entry));
    }
    right_.reset();
    // Of versions that tie, the last to come holds. A view's ASOF join goes by the rows' bytes.
    std::ranges::stable_sort(entries_, {}, [&](const Entry& entry) {
      return std::tuple(entry.key, entry.position, temporal_ != nullptr ? "" : entry.row);
    });
  }

  void Add(const Batch& batch, std::vector<std::string_view>& last_positions) {
    const Join& join = nearness_.join;
    const std::vector<uint32_t> rows = MatchableRows(batch, join, join.right_keys);
    const std::vector<uint32_t> keys = index_.Insert(HashedKeys(batch, join.right_keys), rows);
    const ByteRows positions = nearness_.Positions(batch, 1);
    const ByteRows encoded = EncodeRows(batch.columns, batch.size());
    last_positions.resize(index_.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const uint32_t row = rows[i];
      const bool deleted = temporal_ != nullptr && temporal_->deleted &&
                           batch.columns[*temporal_->deleted].values<bool>()[row];
      std::string_view& last = last_positions[keys[i]];
      if (!batch.columns[nearness_.right_time].IsNull(row)) {
        entries_.push_back(
            {keys[i], copies_.Copy(positions[row]), copies_.Copy(deleted ? "" : encoded[row])});
        last = std::max(last, entries_.back().position);
      } else if (deleted) {
        entries_.push_back({keys[i], last, ""});
      }
    }
  }

  void Search(const Batch& batch) {
    const std::vector<uint32_t> rows = nearness_.Matchable(batch, 0);
    const std::vector<uint32_t> keys =
        index_.Find(HashedKeys(batch, nearness_.join.left_keys), rows);
    const ByteRows positions = nearness_.Positions(batch, 0);
    met_.assign(batch.size(), "");
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto after = std::ranges::upper_bound(entries_, std::pair(keys[i], positions[rows[i]]),
                                                  {}, &Entry::place);
      if (after != entries_.begin() && after[-1].key == keys[i]) met_[rows[i]] = after[-1].row;
    }
    left_rows_ = EncodeRows(batch.columns, batch.size());
    next_row_ = 0;
  }

  Nearness nearness_;
  const TemporalJoin* temporal_;  // Null for an ASOF join.
  StreamPtr left_;
  StreamPtr right_;  // Null once it has been read.
  QueryMemory memory_;
  KeyIndex index_;
  std::vector<Entry> entries_;
  Arena copies_;

  ByteRows left_rows_;
  std::vector<std::string_view> met_;  // By left row.
  size_t next_row_ = 0;
  Meetings meetings_;
};

}  // namespace

StreamPtr OpenNearestJoin(const Plan& join, StreamPtr left, StreamPtr right,
                          const QueryContext& context) {
  return std::make_unique<NearestJoinStream>(join, std::move(left), std::move(right), context);
}

}  // namespace freshet
