// Compares the store with maps of weights, through random changes, folds, spills and power cuts.
#include <deque>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "storage/store/backward_cursor.h"
#include "storage/store/bag.h"
#include "tests/storage/store/store_fixture.h"

namespace freshet::storage {
namespace {

constexpr uint64_t kKeyspaces = 3;

using Weights = std::map<std::string, int64_t>;
using Keys = std::map<std::string, Weights>;  // A key without weights has an empty value.
using Model = std::map<KeyspaceId, Keys>;

Weights ReadWeights(std::string_view bag) {
  Weights weights;
  bool has_negative = false;
  size_t entries = 0;
  ForEachInBag(bag, [&](std::string_view row, int64_t weight) {
    weights[std::string(row)] += weight;
    has_negative |= weight <= 0;
    ++entries;
  });
  EXPECT_TRUE(!has_negative || entries == weights.size()) << "weights were left uncancelled";
  return weights;
}

Keys ReadAll(Cursor cursor) {
  Keys keys;
  while (cursor.Next()) {
    EXPECT_TRUE(keys.empty() || keys.rbegin()->first < cursor.key());
    keys[std::string(cursor.key())] = ReadWeights(cursor.value());
  }
  return keys;
}

Keys ReadAll(BackwardCursor cursor) {
  Keys keys;
  while (cursor.Next()) {
    EXPECT_TRUE(keys.empty() || cursor.key() < keys.begin()->first);
    keys[std::string(cursor.key())] = ReadWeights(cursor.value());
  }
  return keys;
}

class ModelTest : public StoreFixture, public testing::WithParamInterface<unsigned> {
 protected:
  ModelTest() : random_(GetParam()) {
    // With the least memory, runs have a share of 24 kB, so most steps fold or spill.
    memory_bytes_ = size_t{256} << (10 + GetParam() % 3 * 3);
    background_ = GetParam() % 2 == 1;
  }

  size_t Pick(size_t count) { return random_() % count; }
  KeyspaceId PickKeyspace() { return KeyspaceId{Pick(kKeyspaces) - 1}; }

  // Keys that collide, are prefixes of each other, and differ only past their first 16 bytes.
  std::string PickKey() {
    std::string key(Pick(4) == 0 ? 17 : 0, 'k');
    for (size_t left = Pick(4); left > 0; --left) key.push_back("\0a\xff"[Pick(3)]);
    return key;
  }

  std::string PickBag(Weights& weights) {
    std::string bag;
    for (size_t left = 1 + Pick(Pick(8) == 0 ? 20 : 2); left > 0; --left) {
      const size_t row_number = Pick(Pick(4) == 0 ? 14 : 2);
      const std::string row(row_number * row_number * 2, 'r');
      const int64_t weight = Pick(2) == 0 ? 1 : -1;
      AppendToBag(row, weight, bag);
      weights[row] += weight;
      if (weights[row] == 0) weights.erase(row);
    }
    return bag;
  }

  void Change(RunBuilder& run, Keys& keys) {
    const std::string key = PickKey();
    Weights& weights = keys[key];
    const size_t kind = Pick(10);
    if (kind == 0) {
      run.Delete(key);
      weights.clear();
    } else if (kind == 1) {
      weights = {{"put", 1}};
      std::string bag;
      AppendToBag("put", 1, bag);
      run.Put(key, bag);
    } else if (kind < 5) {
      run.AppendBag(key, PickBag(weights));
    } else if (kind < 8) {
      ForEachInBag(PickBag(weights),
                   [&](std::string_view row, int64_t weight) { run.Append(key, row, weight); });
    } else {
      for (const auto& [row, weight] : std::exchange(weights, {})) run.Append(key, row, -weight);
    }
    if (weights.empty()) keys.erase(key);
  }

  RunPtr PickRun(Keys& keys) {
    RunBuilder run;
    for (size_t left = Pick(Pick(5) == 0 ? 150 : 5); left > 0; --left) Change(run, keys);
    return run.Finish();
  }

  void StageSomething() {
    const KeyspaceId keyspace = PickKeyspace();
    Keys& keys = head_[keyspace];
    const size_t kind = Pick(40);
    if (kind == 0) {
      keys.clear();
      store_->StageDrop(keyspace);
    } else if (kind < 3) {
      keys = sealed_[keyspace];
      store_->Discard(keyspace);
    } else if (kind < 7) {
      const std::string first = PickKey();
      const std::string end = PickKey();
      if (first < end) keys.erase(keys.lower_bound(first), keys.lower_bound(end));
      store_->StageDeleteRange(keyspace, first, end);
    } else {
      store_->Stage(keyspace, PickRun(keys));
    }
  }

  void Seal() {
    sealed_ = head_;
    pending_.emplace_back(store_->Seal(), head_);
  }

  void CommitOldest() {
    if (pending_.empty()) return;
    in_doubt_ = pending_.front().second;
    EXPECT_EQ(store_->Commit(pending_.front().first)->number(), number_ + 1);
    ++number_;
    committed_ = in_doubt_;
    pending_.pop_front();
  }

  void Write() {
    const size_t kind = Pick(100);
    if (kind < 55) {
      for (size_t left = Pick(10) == 0 ? 30 : 1; left > 0; --left) StageSomething();
    } else if (kind < 72) {
      Seal();
    } else if (kind < 97) {
      CommitOldest();
    } else {
      store_->Fold();
    }
  }

  void Shut() {
    held_.clear();
    pending_.clear();
    Close();
  }

  void Reopen() {
    Shut();
    Open();
    sealed_ = head_ = committed_;
  }

  void ExpectPointReads(const KeyspaceView& view, const Keys& keys) {
    const std::vector<std::string> wanted = {PickKey(), PickKey(), PickKey(), PickKey()};
    std::vector<std::optional<std::string>> found(wanted.size());
    view.MultiGet(std::vector<std::string_view>(wanted.begin(), wanted.end()),
                  [&](size_t index, std::string_view value) { found[index] = value; });
    for (size_t i = 0; i < wanted.size(); ++i) {
      const auto expect_right = [&](const std::optional<std::string>& value) {
        ASSERT_EQ(value.has_value(), keys.contains(wanted[i]));
        EXPECT_TRUE(!value || ReadWeights(*value) == keys.at(wanted[i]));
      };
      expect_right(found[i]);
      expect_right(view.Get(wanted[i]));
    }
  }

  void ExpectView(const KeyspaceView& view, const Keys& keys) {
    // First, while the cache may be cold.
    const std::string key = PickKey();
    if (std::optional<std::string> value; view.TryGet(key, value)) {
      EXPECT_EQ(ReadWeights(value.value_or("")), keys.contains(key) ? keys.at(key) : Weights());
    }
    ExpectPointReads(view, keys);
    EXPECT_EQ(ReadAll(view.ScanPrefix("")), keys);
    EXPECT_EQ(ReadAll(view.ScanFrom(key)), Keys(keys.lower_bound(key), keys.end()));
    Keys with_prefix = keys;
    std::erase_if(with_prefix, [&](const auto& entry) { return !entry.first.starts_with(key); });
    EXPECT_EQ(ReadAll(view.ScanPrefix(key)), with_prefix);
    EXPECT_EQ(ReadAll(BackwardCursor(view, {})), keys);
    EXPECT_EQ(ReadAll(BackwardCursor(view, KeyRange::WithPrefix(key))), with_prefix);
  }

  void ExpectOwnWrites(KeyspaceView view, Keys keys) {
    for (int statement = 0; statement < 20; ++statement) view = view.With(PickRun(keys));
    ExpectView(view, keys);
  }

  std::mt19937 random_;
  Model head_;
  Model sealed_;
  Model in_doubt_;  // As of the last commit that was tried.
  Model committed_;
  uint64_t number_ = 0;
  std::deque<std::pair<std::shared_ptr<SealedCommit>, Model>> pending_;
  std::deque<std::pair<VersionPtr, Model>> held_;
};

TEST_P(ModelTest, ReadsMatchTheModel) {
  Open();
  for (int step = 0; step < 400 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    Write();
    if (Pick(150) == 0) Reopen();
    if (Pick(20) == 0) held_.emplace_back(store_->Current(), committed_);
    if (held_.size() > 2) held_.pop_front();

    const KeyspaceId keyspace = PickKeyspace();
    ExpectView(store_->Head(keyspace), head_[keyspace]);
    if (Pick(3) == 0) ExpectView(store_->Current()->Keyspace(keyspace), committed_[keyspace]);
    if (Pick(50) == 0) ExpectOwnWrites(store_->Current()->Keyspace(keyspace), committed_[keyspace]);
    if (Pick(10) == 0) {
      for (auto& [version, model] : held_) ExpectView(version->Keyspace(keyspace), model[keyspace]);
    }
  }
  Shut();
  EXPECT_EQ(budget_->Used(MemoryUse::kRuns), 0U);
}

TEST_P(ModelTest, PowerCutKeepsWholeCommits) {
  for (int cut = 0; cut < 8 && !HasFailure(); ++cut) {
    SCOPED_TRACE(cut);
    // An early cut falls in creation or recovery.
    disk_.CutPowerAfter(static_cast<int64_t>(Pick(Pick(4) == 0 ? 60 : 300)));
    try {
      Reopen();
      while (true) Write();
    } catch (const StorageError&) {
      Shut();
    }
    if (Pick(2) == 0) {
      disk_.Restore();
    } else {
      disk_.RestoreTorn();
    }

    Open();
    if (store_->Current()->number() == number_ + 1) {
      ++number_;
      committed_ = in_doubt_;
    }
    ASSERT_EQ(store_->Current()->number(), number_);
    for (auto& [keyspace, keys] : head_) {
      ExpectView(store_->Current()->Keyspace(keyspace), committed_[keyspace]);
    }
    Shut();
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, ModelTest, testing::Range(0U, 6U));

}  // namespace
}  // namespace freshet::storage
