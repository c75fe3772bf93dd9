#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <new>
#include <random>

#include "server/coordinator/bad_record_list.h"
#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/change_log.h"
#include "sql/dataflow/circuit.h"
#include "sql/dataflow/state_writer.h"
#include "tests/server/coordinator/test_database.h"

namespace freshet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr size_t kAmple = size_t{256} << 20;
constexpr size_t kScarce = size_t{64} << 10;
constexpr const char* kSource =
    "CREATE SOURCE s (k bigint, v bigint) WITH (connector = 'kafka', topic = 't') FORMAT PLAIN "
    "ENCODE JSON";
constexpr const char* kTable =
    "CREATE TABLE t (id integer PRIMARY KEY, k integer, v integer, pad text)";

// Each view is compared with a one-shot run of its query, which keeps no state and retracts
// nothing.
constexpr std::array kViews = {
    "SELECT k, count(*) AS n, sum(v) AS total, min(v) AS least, max(v) AS most FROM t GROUP BY k",
    "SELECT k, v FROM s",
    "SELECT t.k, t.v, s.v AS other FROM t JOIN s ON s.k = t.id",
    "SELECT count(*) AS n, min(other - v) AS least, avg(other) AS mean FROM v2",
    "SELECT k, count(*) AS n FROM s GROUP BY k",
    "SELECT a.k, max(a.v + b.v) AS most, count(*) AS n, sum(length(a.pad || b.pad)) AS bytes FROM "
    "t a JOIN t b ON a.k = b.k % 3 AND b.v < 2 GROUP BY a.k",
    "SELECT t.id, v0.n FROM v0 JOIN t ON t.v = v0.most AND t.k = v0.k",
    "SELECT DISTINCT v / 2.0 AS half FROM t UNION ALL SELECT max(v) FROM v1 UNION ALL SELECT i "
    "FROM generate_series(1, 3) i",
    "SELECT a.id, length(a.pad) AS bytes, b.id AS other FROM t a FULL JOIN (SELECT * FROM t WHERE "
    "id % 50 = 0) b ON a.k = b.v",
    "SELECT id, right(pad, 3) AS tail FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.v = a.k "
    "AND b.id % 20 = 0)",
    "WITH RECURSIVE r (n) AS (SELECT v FROM t WHERE id < 20 UNION SELECT v FROM r JOIN t ON id = 7 "
    "* n) SELECT * FROM r",
    "SELECT id, max(pad) AS pad, min(v) AS least FROM t GROUP BY id",
    "SELECT id, pad FROM t ORDER BY v DESC, id LIMIT 70 OFFSET 9",
    "SELECT * FROM (SELECT k, v, rank() OVER (PARTITION BY k % 7 ORDER BY v) AS place FROM s) r "
    "WHERE place <= 3",
    "SELECT id, lag(pad, 2) OVER w AS pad, sum(v) OVER w AS total, rank() OVER (ORDER BY v) AS "
    "place FROM t WINDOW w AS (PARTITION BY k ORDER BY id)",
};

class Simulation : public ::testing::TestWithParam<int> {
 protected:
  int Below(int bound) { return static_cast<int>(random_() % static_cast<uint64_t>(bound)); }

  // Replaces a range of ids with rows of few keys and values. Long pads make hot keys outgrow a
  // bag.
  Ticket WriteSome() {
    const int first = Below(600);
    const int last = first + Below(Below(4) == 0 ? 400 : 10);
    const std::string added = fmt::format(
        "SELECT i, nullif(i * {} % 4, 3), nullif(i * {} % 41, 7), repeat('x', {}) || i FROM "
        "generate_series({}, {}) i WHERE i % 5 >= {}",
        Below(4), Below(41), Below(2) * 4000, first, last, Below(6));
    return db_.Write("t", fmt::format("SELECT * FROM t WHERE id BETWEEN {} AND {}", first, last),
                     added);
  }

  void SendSome() {
    for (int left = Below(60); left > 0; --left) {
      db_.topic().Send(Below(FakeTopic::kPartitions), Below(300),
                       Below(30) == 0 ? std::nullopt : std::optional<int64_t>(Below(50)));
    }
  }

  // Writes and records keep coming while it backfills.
  void CreateNextView() {
    const RelationPtr view =
        db_.Define(fmt::format("CREATE MATERIALIZED VIEW v{} AS {}", views_, kViews[views_]));
    const Ticket started = db_.Start(view);
    for (int round = 0; round < 3 && !started.done(); ++round) {
      SendSome();
      ASSERT_EQ(db_.Await(WriteSome()), "");
    }
    if (Below(5) == 0) return db_.Crash(1 + Below(3));
    ASSERT_EQ(db_.Await(started), "");
    ASSERT_EQ(db_.Await(db_.Commit(AddRelation{view})), "");
    ++views_;
  }

  void CrashAfterWrite() {
    ASSERT_EQ(db_.Await(WriteSome()), "");
    const std::vector<std::string> acknowledged = db_.Rows("SELECT id, k, v FROM t");
    db_.Crash(1 + Below(3));
    ASSERT_EQ(db_.Rows("SELECT id, k, v FROM t"), acknowledged);
  }

  void CrashInCommit() {
    db_.disk().CutPowerAfter(Below(3));
    db_.Await(WriteSome());
    db_.Crash(1 + Below(3));
  }

  void ExpectViewsAreRight() {
    ASSERT_EQ(db_.Flush(), "");
    for (size_t i = 0; i < views_; ++i)
      ASSERT_EQ(db_.Rows(fmt::format("SELECT * FROM v{}", i)), db_.Rows(kViews[i])) << kViews[i];
    ASSERT_LE(db_.topic().open_readers(), 1);
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  TestDatabase db_{GetParam() % 3 == 0 ? kAmple : kScarce, 1 + static_cast<size_t>(GetParam()) % 2};
  size_t views_ = 0;
};

TEST_P(Simulation, ViewsMatchRecomputation) {
  db_.Create(kSource);
  db_.Create(kTable);
  for (int step = 0; step < 60 && !HasFatalFailure(); ++step) {
    SCOPED_TRACE(step);
    SendSome();
    const int choice = Below(12);
    if ((choice < 4 || choice > 8) && views_ < kViews.size()) CreateNextView();
    if (choice == 4) CrashAfterWrite();
    if (choice == 5) CrashInCommit();
    if (choice == 6) db_.store().Fold();
    ASSERT_EQ(db_.Await(WriteSome()), "");
    if (step % 3 == 2) ExpectViewsAreRight();
  }
  EXPECT_EQ(views_, kViews.size());
}

INSTANTIATE_TEST_SUITE_P(Seeds, Simulation, ::testing::Range(0, 6));

class Jobs : public ::testing::Test {
 protected:
  Jobs() {
    db_.Create(kSource);
    db_.Create(kTable);
  }

  void Insert(int id, int k) {
    ASSERT_EQ(db_.Await(db_.Write("t", "", fmt::format("SELECT {}, {}, 0, ''", id, k))), "");
  }

  bool HasStoredAnything(const Relation& job) {
    const auto keyspaces = JobKeyspaces(*job.plan, job.id);
    return !std::all_of(keyspaces.begin(), keyspaces.end(),
                        [&](auto id) { return freshet::IsEmpty(db_.store().Head(id)); });
  }

  TestDatabase db_{kAmple, 1};
};

TEST_F(Jobs, HaltedViewAndItsReaderCatchUpAfterRestart) {
  db_.Create("CREATE MATERIALIZED VIEW joined AS SELECT t.id, s.v FROM t JOIN s ON s.k = t.k");
  db_.Create(
      "CREATE MATERIALIZED VIEW above AS SELECT id, v FROM joined UNION ALL SELECT id, -1 FROM t");
  db_.Create("CREATE MATERIALIZED VIEW apart AS SELECT count(*) FROM t");
  db_.topic().Send(0, 7, 70);
  Insert(1, 7);
  ASSERT_EQ(db_.Flush(), "");

  db_.topic().SetFailure(
      std::make_exception_ptr(SqlError(SqlState::kDataException, "records were lost")));
  Insert(2, 7);
  Insert(3, 8);
  db_.topic().Send(1, 8, 80);
  EXPECT_THAT(db_.Flush(), HasSubstr("\"joined\" is halted: records were lost"));
  EXPECT_THAT(db_.Rows("SELECT name, status FROM freshet.jobs"),
              ElementsAre("(above, behind)", "(apart, live)", "(joined, halted)"));
  EXPECT_THAT(db_.Rows("SELECT * FROM above"), ElementsAre("(1, -1)", "(1, 70)"));
  EXPECT_THAT(db_.Rows("SELECT * FROM apart"), ElementsAre("(3)"));
  EXPECT_THAT(
      db_.Await(db_.Start(db_.Define("CREATE MATERIALIZED VIEW late AS SELECT * FROM joined"))),
      HasSubstr("\"joined\" is not live"));

  db_.topic().SetFailure(nullptr);
  db_.Crash(1);
  ASSERT_EQ(db_.Flush(), "");
  EXPECT_THAT(db_.Rows("SELECT * FROM above"),
              ElementsAre("(1, -1)", "(1, 70)", "(2, -1)", "(2, 70)", "(3, -1)", "(3, 80)"));
  const RelationId table = db_.coordinator().Current()->catalog->Find("public", "t")->id;
  EXPECT_TRUE(freshet::IsEmpty(db_.store().Head(ChangeLogKeyspace(table))));
}

TEST_F(Jobs, ReaderThatRunsOutOfMemoryHaltsOnlyItsViews) {
  db_.Create("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s");
  db_.topic().SetFailure(std::make_exception_ptr(std::bad_alloc()));
  Insert(1, 7);
  EXPECT_THAT(db_.Flush(), HasSubstr("\"v\" is halted: out of memory"));
}

TEST_F(Jobs, DefinitionThatCannotBeStoredFailsOnlyItsTransaction) {
  Relation view = *db_.Define("CREATE MATERIALIZED VIEW v AS SELECT id FROM t");
  Plan& plan = *view.plan;
  for (size_t depth = 0; depth < 5001; ++depth) {
    Plan above{.node = UnionAll{}, .types = plan.types};
    above.inputs.push_back(std::move(plan));
    plan = std::move(above);
  }
  view.kind = RelationKind::kView;
  EXPECT_THAT(db_.Await(db_.Commit(AddRelation{std::make_shared<const Relation>(std::move(view))})),
              StartsWith("definition is nested"));
  Insert(1, 7);
}

TEST_F(Jobs, FailedBackfillLeavesNoChangeLog) {
  db_.topic().SetFailure(std::make_exception_ptr(SqlError(SqlState::kDataException, "lost")));
  const Ticket started =
      db_.Start(db_.Define("CREATE MATERIALIZED VIEW v AS SELECT id FROM t JOIN s ON s.k = t.k"));
  Insert(1, 7);
  EXPECT_EQ(db_.Await(started), "lost");
  Insert(2, 7);
  const RelationId table = db_.coordinator().Current()->catalog->Find("public", "t")->id;
  EXPECT_TRUE(freshet::IsEmpty(db_.store().Head(ChangeLogKeyspace(table))));
}

TEST_F(Jobs, ReaderWithNoTimeToSpareTakesWholeEpochsAndCatchesUp) {
  MemoryBudget budget(kAmple);
  uint64_t epoch = 1;
  ChangeLog log(db_.coordinator().NewRelationId(), db_.store(), budget, epoch);
  std::optional<LogPosition> position = log.EpochStart();
  int64_t balance = 0;
  for (; position && epoch < 100; ++epoch) {
    for (const int64_t weight : {-1, -1, 2}) log.Add({.weights = {weight}});
    if (epoch > 10) {
      position = log.Read(*position, {}, {}, [&](const Batch& changes) {
        balance += changes.weights[0];
        return false;
      });
    }
    ASSERT_EQ(balance, 0);
    if (position) log.Retain(*position);
    log.EndEpoch();
  }
  EXPECT_FALSE(position);
}

TEST_F(Jobs, RowsWithoutColumnsAreKept) {
  const std::array queries = {
      "SELECT count(*) FROM (SELECT count(*) FROM t) one",
      "SELECT 1 FROM t HAVING true",
      "SELECT count(*) FROM t a, t b",
      "SELECT a.id FROM t a, (SELECT max(k) FROM t) b",
  };
  for (size_t i = 0; i < queries.size(); ++i)
    db_.Create(fmt::format("CREATE MATERIALIZED VIEW v{} AS {}", i, queries[i]));
  for (int id = 1; id <= 3; ++id) {
    Insert(id, id);
    for (size_t i = 0; i < queries.size(); ++i)
      EXPECT_EQ(db_.Rows(fmt::format("SELECT * FROM v{}", i)), db_.Rows(queries[i])) << queries[i];
  }
}

TEST_F(Jobs, RowsAreSetAsideUntilTheyAreTakenBack) {
  db_.Create(
      "CREATE MATERIALIZED VIEW v AS SELECT sum(6 / (a.k - b.k + 1)) FROM t a JOIN t b ON a.v = "
      "b.v");
  Insert(1, 1);
  Insert(2, 2);
  db_.Crash(2);
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(15)"));
  EXPECT_THAT(db_.Rows("SELECT message, count FROM freshet.errors"),
              ElementsAre("(division by zero, 1)"));
  ASSERT_EQ(db_.Await(db_.Write("t", "SELECT * FROM t WHERE id = 2", "SELECT 2, 3, 0, ''")), "");
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(8)"));
  EXPECT_THAT(db_.Rows("SELECT * FROM freshet.error_counts"), IsEmpty());
}

TEST_F(Jobs, StepThatFailsAfterWritingCountsOnceAfterRestart) {
  db_.Create(
      "CREATE MATERIALIZED VIEW v AS SELECT min(x), count(*) FROM (SELECT id::bigint AS x "
      "FROM t UNION ALL SELECT k FROM s) inputs");
  db_.Create(
      "CREATE MATERIALIZED VIEW w AS SELECT id::bigint, pad FROM t UNION ALL SELECT k, '' FROM s");
  db_.topic().SetFailure(std::make_exception_ptr(SqlError(SqlState::kDataException, "lost")));
  ASSERT_EQ(db_.Await(db_.Write(
                "t", "", "SELECT i, 0, 0, repeat('x', 400) FROM generate_series(1, 40000) i")),
            "");
  EXPECT_THAT(db_.Rows("SELECT count(*) FROM w"), ElementsAre("(0)"));
  db_.topic().SetFailure(nullptr);
  db_.Crash(1);
  ASSERT_EQ(db_.Flush(), "");
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(1, 40000)"));
  EXPECT_THAT(db_.Rows("SELECT count(*) FROM w"), ElementsAre("(40000)"));
}

TEST_F(Jobs, BackfillsGoOnWhenTheSharedReadersViewIsDropped) {
  const RelationPtr live = db_.Create("CREATE MATERIALIZED VIEW live AS SELECT count(*) FROM s");
  for (int i = 1; i <= 2000; ++i) db_.topic().Send(i % FakeTopic::kPartitions, i, 2 * i);
  ASSERT_EQ(db_.Flush(), "");

  const RelationPtr keys = db_.Define("CREATE MATERIALIZED VIEW keys AS SELECT sum(k) FROM s");
  const RelationPtr doubles =
      db_.Define("CREATE MATERIALIZED VIEW doubles AS SELECT sum(v) FROM s");
  const Ticket first = db_.Start(keys);
  for (int epoch = 0; epoch < 5; ++epoch) db_.coordinator().RunEpoch();
  const Ticket second = db_.Start(doubles);
  ASSERT_EQ(db_.Await(db_.Commit(RemoveRelation{live->id})), "");
  ASSERT_EQ(db_.topic().open_readers(), 2);

  ASSERT_EQ(db_.Await(first), "");
  ASSERT_EQ(db_.Await(second), "");
  ASSERT_EQ(db_.Await(db_.Commit(AddRelation{keys})), "");
  ASSERT_EQ(db_.Await(db_.Commit(AddRelation{doubles})), "");
  db_.Crash(1);
  db_.topic().Send(0, 1, 2);
  ASSERT_EQ(db_.Flush(), "");
  EXPECT_THAT(db_.Rows("SELECT * FROM keys, doubles"), ElementsAre("(2001001, 4002002)"));
}

TEST_F(Jobs, BackfillGainsOnASharedReaderThatNeverCatchesUp) {
  const auto overload = [&] {
    for (int i = 0; i < 200; ++i) db_.topic().Send(i % FakeTopic::kPartitions, i, i);
    db_.coordinator().RunEpoch();
  };
  db_.Create("CREATE MATERIALIZED VIEW first AS SELECT count(*) FROM s");
  for (int epoch = 0; epoch < 20; ++epoch) overload();
  const Ticket started =
      db_.Start(db_.Define("CREATE MATERIALIZED VIEW second AS SELECT count(*) FROM s"));
  for (int epoch = 0; epoch < 300 && !started.done(); ++epoch) overload();
  ASSERT_TRUE(started.done());
  EXPECT_EQ(started.error(), "");
}

TEST_F(Jobs, UncommittedJobLeavesNothing) {
  Insert(1, 7);
  const std::string create =
      "CREATE MATERIALIZED VIEW v AS SELECT a.k, min(b.id) FROM t a JOIN t b ON a.k = b.k GROUP BY "
      "a.k";
  for (const bool crash : {false, true}) {
    const RelationPtr view = db_.Define(create);
    ASSERT_EQ(db_.Await(db_.Start(view)), "");
    ASSERT_TRUE(HasStoredAnything(*view));
    if (crash) {
      db_.Crash(1);
    } else {
      db_.coordinator().Abandon(view->id);
    }
    ASSERT_EQ(db_.Flush(), "");
    EXPECT_FALSE(HasStoredAnything(*view));
    EXPECT_THAT(*db_.coordinator().Current()->jobs, IsEmpty());
  }
}

TEST_F(Jobs, DroppingAnInputFailsTheJobThatIsNotCommittedYet) {
  const RelationPtr view = db_.Define("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t");
  ASSERT_EQ(db_.Await(db_.Start(view)), "");
  ASSERT_EQ(db_.Await(db_.Commit(RemoveRelation{view->depends_on.at(0)})), "");
  EXPECT_NE(db_.Await(db_.Commit(AddRelation{view})), "");
  EXPECT_FALSE(HasStoredAnything(*view));
}

TEST_F(Jobs, EmptiedStateLeavesTheStore) {
  const RelationPtr view = db_.Create(
      "CREATE MATERIALIZED VIEW v AS SELECT a.k, min(b.id), sum(b.id) FROM t a JOIN t b ON a.k = "
      "b.k GROUP BY a.k");
  ASSERT_EQ(db_.Await(db_.Write("t", "", "SELECT i, i / 2, 0, '' FROM generate_series(1, 9000) i")),
            "");
  EXPECT_THAT(db_.Rows("SELECT count(*) FROM v"), ElementsAre("(4501)"));
  ASSERT_EQ(db_.Await(db_.Write("t", "SELECT * FROM t", "")), "");
  EXPECT_FALSE(HasStoredAnything(*view));
  Insert(5, 2);
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(2, 5, 5)"));
}

TEST_F(Jobs, GroupShowsAFormThatOneOfItsRowsHas) {
  db_.Create("CREATE TABLE n (id integer PRIMARY KEY, x numeric)");
  db_.Create("CREATE MATERIALIZED VIEW v AS SELECT x, count(*) FROM n GROUP BY x");
  ASSERT_EQ(db_.Await(db_.Write("n", "", "VALUES (1, 2.50), (2, 2.5)")), "");
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(2.50, 2)"));
  ASSERT_EQ(db_.Await(db_.Write("n", "SELECT * FROM n WHERE id = 1", "")), "");
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(2.5, 1)"));
}

TEST_F(Jobs, BadRecordsAreListedWithinBoundsAndCountedOnce) {
  const size_t sent = BadRecordList::kMaxListed + 5;
  for (size_t i = 0; i < sent; ++i) db_.topic().Send(0, 1, std::nullopt);
  db_.Create("CREATE MATERIALIZED VIEW keys AS SELECT count(k) FROM s");
  db_.Create("CREATE MATERIALIZED VIEW one AS SELECT count(v) FROM s");
  db_.Crash(1);
  db_.Create("CREATE MATERIALIZED VIEW two AS SELECT count(v) FROM s");
  EXPECT_THAT(db_.Rows("SELECT * FROM keys UNION ALL SELECT * FROM two"),
              ElementsAre("(0)", "(10005)"));
  EXPECT_THAT(db_.Rows("SELECT count(*) FROM freshet.errors"), ElementsAre("(10000)"));
  EXPECT_THAT(db_.Rows("SELECT * FROM freshet.error_counts"), ElementsAre("(s, 10005)"));
}

TEST_F(Jobs, FailedCommitStopsWritesButNotReads) {
  db_.Create("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM t");
  Insert(1, 1);
  db_.disk().CutPower();
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(db_.Await(db_.Write("t", "", "SELECT 2, 2, 0, ''")),
                HasSubstr("the server has stopped writing"));
  }
  EXPECT_THAT(db_.Rows("SELECT * FROM v"), ElementsAre("(1)"));
  EXPECT_THAT(db_.Rows("SELECT status FROM freshet.jobs"), ElementsAre("(halted)"));
}

}  // namespace
}  // namespace freshet
