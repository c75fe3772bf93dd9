// A column that is computed from the others, a chunk at a time.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "server/messages/fault_list.h"
#include "sql/catalog/relation.h"
#include "sql/types/upserts.h"

namespace freshet {

// The rows of a chunk that is being finished.
struct DecodedRows {
  Upserts upserts;  // With a place for each of the relation's columns, of which some are empty.
  std::vector<int64_t> offsets;
  std::vector<std::string_view> records;  // How each row's message starts, if a column may fail.
};

class GeneratedColumn {
 public:
  GeneratedColumn(const Relation& source, uint32_t column);

  bool shows_record() const { return shows_record_; }

  // Fills in its column, and adds any values that it keeps after the others. A row is a misfit if
  // an input is, or if the value cannot be computed.
  void Compute(DecodedRows& rows, FaultList& faults) const;

 private:
  bool Reads(uint32_t column) const;
  void FollowMisfits(std::vector<bool>& settled, FaultList& faults) const;
  void FollowKept(DecodedRows& rows, std::vector<bool>& settled, FaultList& faults) const;
  void Fail(const DecodedRows& rows, uint32_t row, std::string_view cause, FaultList& faults) const;

  MessageField field_;
  uint32_t column_;
  std::vector<uint32_t> inputs_;
  Expr expression_;  // Over `inputs_`.
  bool shows_record_;
};

}  // namespace freshet
