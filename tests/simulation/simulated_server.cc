// The real coordinator and store, on one thread and a disk that can lose power, run by commands.
// Each line of input is a verb and its arguments between tabs. The answer is any rows, each after
// "row ", and then a line "ok" or "error " and a message.

#include <absl/strings/str_split.h>

#include <iostream>
#include <string>
#include <vector>

#include "sql/catalog/keyspaces.h"
#include "sql/dataflow/circuit.h"
#include "tests/server/coordinator/test_database.h"

namespace freshet {
namespace {

class SimulatedServer {
 public:
  explicit SimulatedServer(size_t memory_bytes) : database_(memory_bytes, 1) {}

  // Returns the error, if there is one.
  std::string Obey(const std::vector<std::string>& words) {
    const std::string& verb = words.at(0);
    if (verb == "write")
      return database_.Await(database_.Write(words.at(1), words.at(2), words.at(3)));
    if (verb == "finish") return FinishView();
    if (verb == "flush") return database_.Flush();
    if (verb == "create") {
      database_.Create(words.at(1));
    } else if (verb == "start") {
      starting_ = database_.Define(words.at(1));
      started_ = database_.Start(starting_);
    } else if (verb == "send") {
      database_.topic().Send(std::stoi(words.at(1)), std::stoll(words.at(2)),
                             std::stoll(words.at(3)),
                             {words.size() > 4 ? std::stoll(words[4]) * kMicrosPerSecond : 0});
    } else if (verb == "skip") {
      database_.Skip(std::chrono::seconds(std::stoll(words.at(1))));
    } else if (verb == "state") {
      std::cout << "row " << StateEntries(words.at(1)) << '\n';
    } else if (verb == "rows") {
      for (const std::string& row : database_.Rows(words.at(1))) std::cout << "row " << row << '\n';
    } else if (verb == "fold") {
      database_.store().Fold();
    } else if (verb == "cut_power_after") {
      database_.disk().CutPowerAfter(std::stoll(words.at(1)));
    } else if (verb == "crash") {
      database_.Crash(std::stoul(words.at(1)));
    } else {
      return "unknown command " + verb;
    }
    return "";
  }

 private:
  // The keys that a view's operators have in the store.
  size_t StateEntries(const std::string& name) {
    const RelationPtr view = database_.coordinator().Current()->catalog->Find("public", name);
    size_t entries = 0;
    for (const storage::KeyspaceId keyspace : JobKeyspaces(view->plan.value(), view->id)) {
      if (keyspace < StateKeyspace(view->id, OperatorId{1}, 0)) continue;
      for (storage::Cursor keys = database_.store().Head(keyspace).ScanPrefix(""); keys.Next();)
        ++entries;
    }
    return entries;
  }

  std::string FinishView() {
    const std::string error = database_.Await(started_);
    return error.empty() ? database_.Await(database_.Commit(AddRelation{starting_})) : error;
  }

  TestDatabase database_;
  RelationPtr starting_;
  Ticket started_;
};

}  // namespace
}  // namespace freshet

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: simulated_server MEMORY_BYTES\n";
    return 2;
  }
  freshet::SimulatedServer server(std::stoul(argv[1]));
  for (std::string line; std::getline(std::cin, line);) {
    std::string error;
    try {
      error = server.Obey(absl::StrSplit(line, '\t'));
    } catch (const std::exception& thrown) {
      error = thrown.what();
    }
    std::cout << (error.empty() ? "ok" : "error " + error) << '\n' << std::flush;
  }
}
