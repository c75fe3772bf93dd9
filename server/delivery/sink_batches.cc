#include "server/delivery/sink_batches.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace freshet {

SinkBatches::SinkBatches(const Relation& sink, Epoch created, bool merges_versions,
                         MemoryBudget& budget, const std::filesystem::path& scratch,
                         const CancelToken& cancel)
    : sink_(sink),
      created_(created),
      merges_versions_(merges_versions &&
                       (sink.feed.mode == SinkMode::kUpsert || sink.layout.append_only)),
      budget_(budget),
      scratch_(scratch),
      cancel_(cancel),
      shape_{.types = sink.layout.types} {
  if (sink.feed.mode != SinkMode::kAppend) shape_.key = sink.feed.key;
}

void SinkBatches::Read(LoggedChanges& log, Epoch last, const Take& take) const {
  const std::vector<uint32_t> columns = AllRows(shape_.types.size());
  while (!log.at_end() && log.epoch() <= last) {
    const Epoch version = std::max(merges_versions_ ? last : log.epoch(), created_);
    std::optional<NetChanges> net;
    for (; !log.at_end() && log.epoch() <= std::min(version, last); log.Next()) {
      cancel_.ThrowIfCancelled();
      const Batch changes = log.Read(sink_.layout, columns);
      const bool joins_others = merges_versions_ && (net || changes.size() < kBatchRows / 8);
      if (sink_.layout.append_only && !joins_others) {
        Give(changes, version, take);
        continue;
      }
      if (!net) net.emplace(shape_, budget_, scratch_);
      net->Add(changes);
    }
    while (const std::optional<Batch> changes = net ? net->Next() : std::nullopt)
      Give(*changes, version, take);
  }
}

// Repeats each row by its weight.
void SinkBatches::Give(const Batch& net, Epoch version, const Take& take) const {
  const auto give = [&](Batch rows) {
    cancel_.ThrowIfCancelled();
    std::vector<RowChange> changes = Classify(rows);
    take({std::move(rows), std::move(changes), version, /*is_snapshot=*/version == created_});
  };
  const bool takes_deletes = sink_.feed.mode != SinkMode::kAppend;
  const auto is_single = [&](int64_t weight) {
    return weight == 1 || (weight == -1 && takes_deletes);
  };
  if (std::ranges::all_of(net.weights, is_single)) return give(net);

  std::vector<uint32_t> chosen;
  const auto give_chosen = [&] {
    Batch rows = net.Take(std::exchange(chosen, {}));
    for (int64_t& weight : rows.weights) weight = weight > 0 ? 1 : -1;
    give(std::move(rows));
  };
  for (uint32_t row = 0; row < net.size(); ++row) {
    if (net.weights[row] < 0 && !takes_deletes) continue;
    for (int64_t left = std::abs(net.weights[row]); left > 0; --left) {
      chosen.push_back(row);
      if (chosen.size() == kBatchRows) give_chosen();
    }
  }
  if (!chosen.empty()) give_chosen();
}

std::vector<RowChange> SinkBatches::Classify(const Batch& rows) const {
  std::vector<RowChange> changes(rows.size(), RowChange::kInsert);
  if (std::ranges::all_of(rows.weights, [](int64_t weight) { return weight > 0; })) return changes;
  const bool has_key = !shape_.key.empty();
  const ByteRows keys = EncodeKeys(rows.Select(shape_.key).columns, has_key ? rows.size() : 0);
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows.weights[row] > 0) continue;
    const size_t next = row + 1;
    const bool is_update =
        has_key && next < rows.size() && rows.weights[next] > 0 && keys[row] == keys[next];
    changes[row] = is_update ? RowChange::kBefore : RowChange::kDelete;
    if (is_update) changes[next] = RowChange::kAfter;
  }
  return changes;
}

}  // namespace freshet
