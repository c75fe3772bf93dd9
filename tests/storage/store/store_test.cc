// What the model does not see: the store's use of memory and disk, and what it refuses to open.
#include <fstream>
#include <future>
#include <map>
#include <random>

#include "storage/runtime/worker_pool.h"
#include "storage/store/bag.h"
#include "tests/storage/store/store_fixture.h"

namespace freshet::storage {
namespace {

using Kind = StorageError::Kind;

constexpr KeyspaceId kKeyspace{7};
constexpr size_t kMiB = size_t{1} << 20;

std::string Key(uint64_t number) {
  std::string key;
  AppendBigEndian(number, key);
  return key;
}

std::string ValueFor(uint64_t number) { return std::to_string(number) + std::string(1000, 'v'); }

size_t Count(const KeyspaceView& view) {
  size_t keys = 0;
  for (Cursor cursor = view.ScanPrefix(""); cursor.Next();) ++keys;
  return keys;
}

class StoreTest : public StoreFixture {
 protected:
  // About a kilobyte for each key.
  void StageKeys(uint64_t first, uint64_t count) {
    RunBuilder run;
    for (uint64_t i = first; i < first + count; ++i) run.Put(Key(i), ValueFor(i));
    store_->Stage(kKeyspace, run.Finish());
  }

  void ExpectKeys(uint64_t count) {
    uint64_t next = 0;
    for (Cursor cursor = store_->Head(kKeyspace).ScanFrom(""); cursor.Next(); ++next) {
      ASSERT_EQ(cursor.key(), Key(next));
      ASSERT_EQ(cursor.value(), ValueFor(next));
    }
    EXPECT_EQ(next, count);
  }

  size_t DiskBytes() const {
    size_t bytes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(directory_)) {
      if (entry.is_regular_file()) bytes += entry.file_size();
    }
    return bytes;
  }

  std::filesystem::path WriteAheadLog() const {
    std::filesystem::path newest;
    for (const auto& entry : std::filesystem::directory_iterator(directory_ / "rocksdb")) {
      if (entry.path().extension() == ".log") newest = std::max(newest, entry.path());
    }
    return newest;
  }

  void ExpectRefusal(Kind kind, std::string_view message) {
    MemoryBudget budget(memory_bytes_);
    try {
      const Store store({.directory = directory_}, budget, clock_);
      ADD_FAILURE() << "the directory was opened";
    } catch (const StorageError& error) {
      EXPECT_EQ(error.kind(), kind);
      EXPECT_NE(std::string_view(error.what()).find(message), std::string::npos) << error.what();
    }
  }
};

TEST(RunTest, SortsManyKeysAndKeepsTheLastChangeOfEach) {
  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  std::map<std::string, std::string> expected;
  RunBuilder builder;
  for (int i = 0; i < 20'000; ++i) {
    const std::string key = Key(random() % 3) + std::string(random() % 12, '\0') +
                            Key(random() % 500 << (random() % 2 * 40));
    builder.Put(key, expected[key] = std::string(random() % 400, 'v'));
  }
  const KeyspaceView view = KeyspaceView().With(builder.Finish());
  EXPECT_TRUE(builder.empty());

  Cursor cursor = view.ScanFrom("");
  for (const auto& [key, value] : expected) {
    ASSERT_TRUE(cursor.Next());
    ASSERT_EQ(cursor.key(), key);
    ASSERT_EQ(view.Get(key), value);
  }
  EXPECT_FALSE(cursor.Next());
}

TEST_F(StoreTest, ScansInPartsOfSimilarSize) {
  Open();
  StageKeys(0, 6000);
  Commit();
  store_->Fold();
  StageKeys(6000, 6000);

  std::vector<Cursor> parts = store_->Head(kKeyspace).ScanInParts(4);
  EXPECT_EQ(parts.size(), 4);
  uint64_t next = 0;
  for (Cursor& part : parts) {
    const uint64_t first = next;
    while (part.Next()) ASSERT_EQ(part.key(), Key(next++));
    EXPECT_GT(next - first, 2000);
  }
  EXPECT_EQ(next, 12'000);
}

TEST_F(StoreTest, EmptyValueIsNotAnEmptyBag) {
  Open();
  for (const int64_t weight : {1, -1}) {
    RunBuilder run;
    run.Put("value", "");
    run.Append("bag", "row", weight);
    store_->Stage(kKeyspace, run.Finish());
    Commit();
    store_->Fold();
  }
  EXPECT_EQ(store_->Head(kKeyspace).Get("value"), "");
  EXPECT_EQ(store_->Head(kKeyspace).Get("bag"), std::nullopt);
  EXPECT_EQ(Count(store_->Head(kKeyspace)), 1U);
}

TEST_F(StoreTest, StacksStayShallow) {
  Open();
  KeyspaceView transaction;
  for (uint64_t i = 0; i < 3000; ++i) {
    StageKeys(i, 1);
    if (i < 2000) Commit();
    RunBuilder run;
    run.Put(Key(i), ValueFor(i));
    transaction = transaction.With(run.Finish());
    ASSERT_LT(transaction.depth(), 30U);
    ASSERT_LT(store_->Head(kKeyspace).depth(), 50U);
  }
  ExpectKeys(3000);
}

TEST_F(StoreTest, CommitLargerThanMemorySpillsAndRecovers) {
  memory_bytes_ = 2 * kMiB;
  Open();
  for (uint64_t i = 0; i < 100; ++i) {
    StageKeys(i * 100, 100);
    ASSERT_LT(store_->Head(kKeyspace).depth(), 25U);
    ASSERT_LE(budget_->Used(MemoryUse::kRuns), budget_->Share(MemoryUse::kRuns));
  }
  Commit();
  Open();
  ExpectKeys(10'000);
  store_->Fold();
  ExpectKeys(10'000);
  EXPECT_LT(DiskBytes(), 12 * kMiB);
}

TEST_F(StoreTest, SpillsThatWereNeverCommittedLeaveTheDisk) {
  memory_bytes_ = 16 * kMiB;
  Open();
  StageKeys(0, 5000);
  EXPECT_GT(DiskBytes(), 4 * kMiB);
  Open();
  ExpectKeys(0);
  EXPECT_LT(DiskBytes(), kMiB);
}

TEST_F(StoreTest, LargeCommitsSurviveAPowerCutAndRecoverInLessMemory) {
  Open();
  for (uint64_t i = 0; i < 6; ++i) {
    StageKeys(i * 1200, 1200);
    Commit();
  }
  disk_.CutPower();
  StageKeys(7200, 1200);
  EXPECT_THROW(Commit(), StorageError);
  EXPECT_THROW(Commit(), StorageError);
  Close();
  disk_.Restore();
  memory_bytes_ = 32 * kMiB;
  Open();
  ExpectKeys(7200);
  EXPECT_LE(budget_->Used(MemoryUse::kRuns), budget_->Share(MemoryUse::kRuns));
}

TEST_F(StoreTest, DroppedKeyspaceLeavesTheDiskOnceNoVersionReadsIt) {
  Open();
  StageKeys(0, 10'000);
  Commit();
  store_->Fold();
  VersionPtr before = store_->Current();
  store_->StageDrop(kKeyspace);
  Commit();
  store_->Fold();
  EXPECT_EQ(Count(before->Keyspace(kKeyspace)), 10'000U);
  before.reset();
  store_->Fold();
  EXPECT_LT(DiskBytes(), kMiB);
}

TEST_F(StoreTest, OldRunsAreFoldedInTheBackground) {
  background_ = true;
  Open();
  std::promise<void> folded;
  store_->OnFold([&] { folded.set_value(); });
  StageKeys(0, 10);
  Commit();
  clock_.Advance(std::chrono::seconds(61));
  Commit();
  folded.get_future().wait();
  store_->OnFold({});
  EXPECT_EQ(store_->Head(kKeyspace).depth(), 1U);
  ExpectKeys(10);
}

TEST_F(StoreTest, WorkersStageAndReadWhileCommitsAndFoldsRun) {
  memory_bytes_ = 8 * kMiB;
  background_ = true;
  Open();
  WorkerPool pool(4);
  std::future<void> committing;
  for (uint64_t epoch = 0; epoch < 30; ++epoch) {
    pool.ForEach(16, [&](size_t shard) {
      const uint64_t first = (epoch * 16 + shard) * 20;
      StageKeys(first, 20);
      EXPECT_EQ(store_->Head(kKeyspace).Get(Key(first)), ValueFor(first));
    });
    if (committing.valid()) committing.get();
    committing = std::async([this, commit = store_->Seal()] { store_->Commit(commit); });
  }
  committing.get();
  Open();
  ExpectKeys(uint64_t{30} * 16 * 20);
}

TEST_F(StoreTest, DamageInsideTheLogIsReported) {
  Open();
  for (uint64_t i = 0; i < 5; ++i) {
    StageKeys(i, 1);
    Commit();
  }
  Close();
  std::fstream(WriteAheadLog()).seekp(2500) << "damage";
  ExpectRefusal(Kind::kDamaged, "checksum mismatch");
}

TEST_F(StoreTest, DirectoryInUseIsRefused) {
  Open();
  ExpectRefusal(Kind::kInUse, "is in use by another process");
}

TEST_F(StoreTest, ForeignDirectoryIsRefusedAndLeftAlone) {
  std::ofstream(directory_ / "notes.txt") << "mine";
  ExpectRefusal(Kind::kUnknownFormat, "is not a Freshet data directory");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory_), {}), 1);
}

TEST_F(StoreTest, NewerOrDamagedFormatIsRefused) {
  Open();
  Close();
  std::ofstream(directory_ / "FORMAT") << "freshet data format 2\n";
  ExpectRefusal(Kind::kUnknownFormat, "has format 2");
  std::ofstream(directory_ / "FORMAT") << "freshet data form";
  ExpectRefusal(Kind::kDamaged, "names no format");
  std::ofstream(directory_ / "FORMAT") << "freshet data format 1\n";
  std::filesystem::remove_all(directory_ / "rocksdb");
  ExpectRefusal(Kind::kDamaged, "is missing");
}

}  // namespace
}  // namespace freshet::storage
