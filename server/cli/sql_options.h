// What `freshet sql` is asked to do.
#pragma once

#include <string>
#include <vector>

#include "sql/ast/dialect.h"
#include "wire/postgres/client.h"

namespace freshet {

struct SqlCommand {
  struct Input {
    bool is_file = false;
    std::string text;  // SQL, or the file's path; "-" is the standard input.
  };

  pg::ClientOptions connection;
  SqlDialect dialect = SqlDialect::kPostgres;
  std::vector<Input> inputs;  // They run in order, in one session. None is for the shell.
  bool is_quiet = false;      // Prints no command tags.
};

}  // namespace freshet
