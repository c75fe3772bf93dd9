// Takes the records of a join's two inputs in the order of their times, as far as that keeps each
// partition's own order. Of equal times the right input's come first.
//
// A record later than the job's horizon waits, since a backlog may hold earlier ones. The job's
// pacing keeps those few; past a share of memory they go on all the same.
//
// Stored form: (number, 0) -> the input and a chunk; (number, 1) -> how many of its rows are taken.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "sql/dataflow/record_operator.h"

namespace freshet {

struct MergedRecords {
  std::array<Batch, 2> sides;
  std::vector<uint8_t> turns;  // The side of each record in turn.
};

class RecordMerger {
 public:
  RecordMerger(const Plan& join, const JobContext& context, storage::KeyspaceId keyspace);

  void Add(size_t side, const Batch& records);

  // Gives those that need not wait, and stages the rest.
  using Take = std::function<void(const MergedRecords&)>;
  void Release(const Take& take);

 private:
  struct Piece {
    Batch records;
    uint64_t number;
    size_t taken = 0;
    std::optional<size_t> stored_taken;  // Set once it is stored.
  };

  struct Lane {
    int64_t next_time() const { return TimesOf(pieces.front().records)[pieces.front().taken]; }

    size_t side = 0;
    std::deque<Piece> pieces;
  };

  // Rows of one piece that are chosen for the next MergedRecords.
  struct Choice {
    Batch records;
    std::vector<uint32_t> rows;
  };

  void Queue(size_t side, Piece piece);
  void TakeRun(Lane& lane, int64_t last_time);
  Batch Gather(size_t side);
  void HandOn(const Take& take);
  void StageRest();

  const Plan& join_;
  const JobContext& context_;
  StateWriter writer_;
  Reservation memory_;
  std::map<std::pair<size_t, int32_t>, Lane> lanes_;  // The right input's first.
  uint64_t next_number_ = 0;

  std::array<std::vector<Choice>, 2> choices_;
  std::array<std::vector<uint32_t>, 2> places_;  // Of each chosen row in turn: its Choice.
  std::map<uint64_t, uint32_t> choice_of_piece_;
  std::vector<uint8_t> turns_;
};

}  // namespace freshet
