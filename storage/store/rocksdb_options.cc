#include "storage/store/rocksdb_options.h"

#include <rocksdb/cache.h>
#include <rocksdb/compaction_filter.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <vector>

#include "storage/store/change.h"

namespace freshet::storage {
namespace {

constexpr size_t kKiB = size_t{1} << 10;
constexpr size_t kMiB = size_t{1} << 20;

// No exception may unwind through RocksDB, so a failed allocation here ends the process.
template <typename Operands>
void CombineOperands(const rocksdb::Slice* oldest, const Operands& operands,
                     std::string& result) noexcept {
  std::vector<std::string_view> changes;
  changes.reserve(operands.size() + 1);
  if (oldest != nullptr) changes.push_back(oldest->ToStringView());
  for (const rocksdb::Slice& operand : operands) changes.push_back(operand.ToStringView());
  result = ChangeCombiner().Combine(changes);
}

class ChangeMerger final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "freshet.ChangeMerger"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    CombineOperands(in.existing_value, in.operand_list, out->new_value);
    return true;
  }

  bool PartialMergeMulti(const rocksdb::Slice& /*key*/, const std::deque<rocksdb::Slice>& operands,
                         std::string* result, rocksdb::Logger* /*logger*/) const override {
    CombineOperands(nullptr, operands, *result);
    return true;
  }
};

// A merge cannot delete its key. It leaves an empty bag, which reads skip and this removes.
class EmptyBagFilter final : public rocksdb::CompactionFilter {
 public:
  const char* Name() const override { return "freshet.EmptyBagFilter"; }

  Decision FilterV2(int /*level*/, const rocksdb::Slice& /*key*/, ValueType type,
                    const rocksdb::Slice& value, std::string* /*new_value*/,
                    std::string* /*skip_until*/) const override {
    const std::string_view change = value.ToStringView();
    const bool useless = type == ValueType::kValue ? !LeavesValue(change) : HasNoEffect(change);
    return useless ? Decision::kRemove : Decision::kKeep;
  }
};

rocksdb::DBOptions DatabaseOptions(rocksdb::Env& env) {
  rocksdb::DBOptions options;
  options.env = &env;
  // A record cut short at the end was never acknowledged. Any other damage is an error.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.allow_fallocate = false;
  options.max_open_files = 512;
  options.max_file_opening_threads = 1;
  options.max_manifest_file_size = 16 * kMiB;
  options.info_log_level = rocksdb::InfoLogLevel::WARN_LEVEL;
  options.max_log_file_size = kMiB;
  options.keep_log_file_num = 3;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

rocksdb::ColumnFamilyOptions FamilyOptions(const std::shared_ptr<rocksdb::Cache>& cache) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = cache;
  table.block_size = 8 * kKiB;
  table.checksum = rocksdb::kXXH3;  // Debian's RocksDB computes CRC32C in software.
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // In partitions, so that a cache smaller than the filters still serves look-ups well.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;

  rocksdb::ColumnFamilyOptions options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.compression = rocksdb::kNoCompression;
  options.arena_block_size = 128 * kKiB;
  return options;
}

rocksdb::ColumnFamilyOptions KeyedOptions(rocksdb::ColumnFamilyOptions options,
                                          size_t memory_bytes) {
  static const EmptyBagFilter kFilter;
  options.merge_operator = std::make_shared<ChangeMerger>();
  options.compaction_filter = &kFilter;
  options.level_compaction_dynamic_level_bytes = true;
  // Folds grow with memory. Level 0 takes about ten of them before any is rewritten.
  options.max_bytes_for_level_base = std::max(1024 * kMiB, 8 * memory_bytes);
  options.level0_file_num_compaction_trigger = 12;
  options.level0_slowdown_writes_trigger = 64;
  options.level0_stop_writes_trigger = 96;
  return options;
}

// These families are trimmed by deleting whole files, so compaction would only waste work.
rocksdb::ColumnFamilyOptions Uncompacted(rocksdb::ColumnFamilyOptions options) {
  options.disable_auto_compactions = true;
  options.num_levels = 2;
  return options;
}

}  // namespace

RocksDbOptions MakeRocksDbOptions(rocksdb::Env& env, size_t memory_bytes) {
  // Only the log has memtables, two at most. The others are written by ingesting files.
  const size_t memtable_bytes = std::clamp(memory_bytes / 10, 256 * kKiB, 8 * kMiB);
  const size_t cache_bytes = memory_bytes / 10 * 6;
  const int cache_shard_bits = cache_bytes < 64 * kMiB ? 1 : 4;
  const rocksdb::ColumnFamilyOptions family =
      FamilyOptions(rocksdb::NewLRUCache(cache_bytes, cache_shard_bits));

  RocksDbOptions options{.database = DatabaseOptions(env),
                         .keyed = KeyedOptions(family, memory_bytes),
                         .log = Uncompacted(family),
                         .bulk = Uncompacted(family)};
  options.log.write_buffer_size = memtable_bytes;
  // A file's filter and index are built in memory, which bounds its size. But each file counts
  // towards compacting level 0, so a fold should fit in one.
  options.max_file_bytes = std::clamp(memory_bytes, 64 * kMiB, 512 * kMiB);
  return options;
}

}  // namespace freshet::storage
