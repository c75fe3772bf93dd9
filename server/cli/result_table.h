// Prints a result as an aligned table, in bounded memory.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "wire/postgres/client.h"

namespace freshet {

// Throws if the standard output takes no more, as when its reader has gone.
void PrintOutput(std::string_view text);

class ResultTable {
 public:
  explicit ResultTable(const std::vector<pg::ResultColumn>& columns);

  void Add(const pg::ResultRow& row);
  bool has_rows() const { return rows_ > 0; }

  // Prints the rows that are held. A later one may widen its columns.
  void Flush();
  void Finish();

 private:
  using Cells = std::vector<std::string>;

  void Hold(Cells cells);
  std::string Line(const Cells& cells, bool is_heading) const;

  std::vector<bool> is_number_;
  std::vector<size_t> widths_;
  std::vector<Cells> held_;  // The heading comes first, until it is printed.
  size_t held_bytes_ = 0;
  size_t rows_ = 0;
  bool has_printed_heading_ = false;
};

}  // namespace freshet
