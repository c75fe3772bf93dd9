// Joins a stream to a table.
//
// Rule:  in the order of record_merger.h, a stream's record meets the table's rows as they stand.
// State: the table's rows by the matched key. If that is not the table's own, each has a list of
//        rows with their own keys, and each own key the matched one that it is listed under.
// Cost:  a look-up for each record. A change of a listed row reads its list.
#include <utility>

#include "sql/dataflow/record_joins.h"
#include "sql/dataflow/record_merger.h"
#include "storage/runtime/varint.h"

namespace freshet {
namespace {

class StreamTableJoin final : public RecordJoinOperator {
 public:
  StreamTableJoin(const Plan& plan, const JobContext& context, Outlet outlet)
      : RecordJoinOperator(plan, context, outlet),
        merger_(plan, context, Keyspace(kWaitingRecordsPart)),
        rows_(AddCache(0, 1)),
        listed_under_(AddCache(1, 1)),
        table_types_(std::span(plan.types).last(ValueCount(1))),
        no_match_(NullRow(table_types_)) {}

  void Push(size_t port, const Batch& records) override { merger_.Add(port, records); }

  void Finish() override {
    merger_.Release([this](const MergedRecords& merged) {
      Process(merged);
      EndBatch(merged.sides[1].bytes());
    });
    Flush();
  }

 private:
  void Process(const MergedRecords& merged) {
    const auto& [stream, table] = merged.sides;
    const std::vector<uint32_t> probed = rows_.Load(MatchKeysOf(stream));
    const std::vector<uint32_t> changed = rows_.Load(MatchKeysOf(table));
    const ByteRows values = ValuesOf(1, table);
    const std::vector<uint32_t> own = LoadOwnKeys(table);
    uint32_t stream_row = 0;
    uint32_t table_row = 0;
    for (const uint8_t side : merged.turns) {
      if (side == 0) {
        Probe(stream, stream_row, probed[stream_row]);
        ++stream_row;
        continue;
      }
      const bool is_kept = !DeletionsOf(table)[table_row] && CanMatch(table, table_row);
      const std::string_view row = is_kept ? values[table_row] : std::string_view();
      if (own.empty()) {
        rows_.Change(changed[table_row]) = row;
      } else {
        Relist(own[table_row], changed[table_row], row);
      }
      ++table_row;
    }
    Emit(stream);
  }

  // And the lists that they are in.
  std::vector<uint32_t> LoadOwnKeys(const Batch& table) {
    if (join().own_keys == 0) return {};
    std::vector<uint32_t> entries = listed_under_.Load(OwnKeysOf(table));
    std::vector<std::string_view> lists;
    for (const uint32_t entry : entries) {
      if (const std::string& key = *listed_under_.parts(entry); !key.empty()) lists.push_back(key);
    }
    rows_.Load(HashedKeys(PackKeys(lists)));
    return entries;
  }

  void Relist(uint32_t own, uint32_t list, std::string_view row) {
    const std::string_view own_key = listed_under_.key(own);
    std::string& under = listed_under_.Change(own);
    if (!under.empty()) Unlist(own_key, rows_.Change(rows_.EntryOf(under)));
    under = row.empty() ? std::string_view() : rows_.key(list);
    if (row.empty()) return;
    AppendSized(own_key, rows_.Change(list));
    AppendSized(row, rows_.Change(list));
  }

  static void Unlist(std::string_view own_key, std::string& list) {
    for (const char* in = list.data(); in < list.data() + list.size();) {
      const char* start = in;
      const bool is_found = ReadSized(in) == own_key;
      ReadSized(in);
      if (!is_found) continue;
      list.erase(static_cast<size_t>(start - list.data()), static_cast<size_t>(in - start));
      return;
    }
  }

  void Probe(const Batch& stream, uint32_t row, uint32_t entry) {
    const std::string& stored = *rows_.parts(entry);
    if (stored.empty()) {
      if (join().keeps_left) Match(stream, row, no_match_);
    } else if (join().own_keys == 0) {
      Match(stream, row, stored);
    } else {
      for (const char* in = stored.data(); in < stored.data() + stored.size();) {
        ReadSized(in);
        Match(stream, row, ReadSized(in));
      }
    }
  }

  void Match(const Batch& stream, uint32_t row, std::string_view values) {
    matched_rows_.push_back(row);
    matches_.push_back(match_bytes_.Copy(values));
    if (matches_.size() == kBatchRows || match_bytes_.bytes() > 2 * kBatchBytes) Emit(stream);
  }

  void Emit(const Batch& stream) {
    if (matches_.empty()) return;
    Batch joined = stream.Take(matched_rows_);
    std::ranges::move(DecodeRows(matches_, table_types_), std::back_inserter(joined.columns));
    matched_rows_.clear();
    matches_.clear();
    match_bytes_ = Arena();
    outlet().Emit(joined);
  }

  RecordMerger merger_;
  RecordCache& rows_;
  RecordCache& listed_under_;
  std::span<const Type> table_types_;
  std::string no_match_;

  std::vector<uint32_t> matched_rows_;
  std::vector<std::string_view> matches_;
  Arena match_bytes_;
};

}  // namespace

std::unique_ptr<Operator> MakeStreamTableJoin(const Plan& plan, const JobContext& context,
                                              Outlet outlet) {
  return std::make_unique<StreamTableJoin>(plan, context, outlet);
}

}  // namespace freshet
