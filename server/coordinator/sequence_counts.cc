#include "server/coordinator/sequence_counts.h"

#include <optional>
#include <string>
#include <utility>

#include "server/coordinator/records.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/keyspaces.h"
#include "storage/runtime/varint.h"

namespace freshet {

void SequenceCounts::Recover(const Catalog& catalog) {
  std::set<RelationId> known;
  for (const auto& [id, relation] : catalog.relations()) {
    for (const RelationId sequence : SequencesOnlyIn(*relation, nullptr)) known.insert(sequence);
  }
  ForEachRecord(store_, kSequencesKeyspace, [&](RelationId sequence, std::string_view record) {
    if (const char* in = record.data(); known.contains(sequence)) {
      counts_[sequence] = ReadVarint(in);
    } else {
      changed_.insert(sequence);
    }
  });
}

uint64_t SequenceCounts::Draw(RelationId sequence, size_t count) {
  const std::lock_guard lock(mutex_);
  changed_.insert(sequence);
  uint64_t& given = counts_[sequence];
  return std::exchange(given, given + count);
}

void SequenceCounts::Forget(RelationId sequence) {
  const std::lock_guard lock(mutex_);
  if (counts_.erase(sequence) > 0) changed_.insert(sequence);
}

void SequenceCounts::Stage() {
  std::map<RelationId, std::string> records;
  {
    // Staging may wait for the disk, and writers should not.
    const std::lock_guard lock(mutex_);
    for (const RelationId sequence : std::exchange(changed_, {})) {
      std::string& record = records[sequence];
      if (const auto count = counts_.find(sequence); count != counts_.end())
        AppendVarint(count->second, record);
    }
  }
  for (const auto& [sequence, record] : records) {
    if (record.empty()) {
      StageRecordRemoval(store_, kSequencesKeyspace, sequence);
    } else {
      StageRecord(store_, kSequencesKeyspace, sequence, record);
    }
  }
}

}  // namespace freshet
