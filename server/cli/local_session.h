// Runs SQL inside the process, as a client's session would.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/coordinator/coordinator.h"

namespace freshet {

using TextRow = std::vector<std::string>;

// It shares no row locks with the SQL port, so it is not for writing rows that clients write too.
class LocalSession {
 public:
  LocalSession(Coordinator& coordinator, const Machinery& machinery);
  ~LocalSession();

  // Runs the statements as one transaction. Returns the rows of the last, with NULL as "".
  std::vector<TextRow> Run(std::string_view sql);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
