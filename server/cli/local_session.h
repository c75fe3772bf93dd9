// Runs SQL inside the process, as a client's session would.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/transaction/services.h"

namespace freshet {

using TextRow = std::vector<std::string>;

class LocalSession {
 public:
  explicit LocalSession(const Services& services);  // Which outlives it.
  ~LocalSession();

  // Runs the statements as one transaction. Returns the rows of the last, with NULL as "".
  std::vector<TextRow> Run(std::string_view sql);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace freshet
