// One aggregate of many keys, whose results are wanted between its changes. It notes both, and then
// runs the keys side by side through one accumulator.
//
// State: a key's summary, which its caller keeps. With DISTINCT, also
//        (key, call, value) -> its count, and the form in which it was added.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sql/dataflow/state_writer.h"
#include "sql/functions/aggregate.h"
#include "sql/types/cell.h"

namespace freshet {

class RunningAggregate {
 public:
  // `counts` is null unless the call is DISTINCT, and outlives this.
  RunningAggregate(AggregateKind kind, Type argument, Type result, StateWriter* counts);

  // A `summary` is a saved accumulator, or empty. It stays in place until TakeResults, and all the
  // calls for one follow each other. `sign` is 1 or -1.
  void Change(std::string& summary, Cell value, std::string_view count_key, int8_t sign);
  void WantResult(std::string& summary);

  // A row for each WantResult. The summaries are then up to date.
  Column TakeResults(RowErrors& errors);

 private:
  struct Noted {
    Cell value;
    std::string_view count_key;
    int8_t sign;
  };

  // What is left to do for one summary.
  struct Lane {
    std::string* summary;
    uint32_t change;
    uint32_t end_change;
    uint32_t mark;
    uint32_t end_mark;
  };

  Lane& LaneOf(std::string& summary);
  void DropRepeats();
  void Apply();
  void RunRound(std::span<const uint32_t> active, Accumulator& accumulator, size_t first_pick);

  AggregateKind kind_;
  Type argument_;
  StateWriter* counts_;

  std::vector<Lane> lanes_;
  std::vector<Noted> changes_;
  std::vector<uint32_t> marks_;  // For each result: the end of the changes before it.
  Arena bytes_;

  ColumnBuilder results_;
  std::vector<uint32_t> picks_;            // Each wanted result's place among those.
  std::map<uint32_t, SqlError> failures_;  // By place.
};

}  // namespace freshet
