// One libpq connection, whose replies come back in the words of a script.
#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>
#include <vector>

namespace freshet::scripts {

struct Reply {
  std::string sqlstate;  // Empty on success.
  std::string message;
  std::string tag;

  bool has_rows = false;
  std::string type_letters;
  std::string column_names;
  std::vector<std::string> rows;

  std::vector<std::string> notices;  // Each reads "SEVERITY: message".
};

class Client {
 public:
  explicit Client(const std::string& dsn);
  Client(const Client&) = delete;  // libpq holds a pointer to `notices_`.
  Client& operator=(const Client&) = delete;

  // Throws std::runtime_error if the connection breaks.
  Reply Execute(const std::string& sql);

 private:
  std::vector<std::string> notices_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

}  // namespace freshet::scripts
