// Plays a script's records against a server.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/scripts/runner/client.h"
#include "tests/scripts/runner/script.h"

namespace freshet::scripts {

struct PlayerOptions {
  std::string dsn;
  // Sends VIEW for MATERIALIZED VIEW. On PostgreSQL, only a plain view is always up to date.
  bool plain_views = false;
};

class Player {
 public:
  explicit Player(PlayerOptions options) : options_(std::move(options)) {}

  // The record as it would have to be written to pass: equal to `expected` if that does.
  Record Play(const Record& expected);

 private:
  Record Execute(const Record& expected);
  Record CheckNotices(Record expected) const;
  void AwaitRestart();

  PlayerOptions options_;
  std::map<std::string, Client> clients_;
  std::string current_client_ = "main";
  std::vector<std::string> last_notices_;
};

}  // namespace freshet::scripts
