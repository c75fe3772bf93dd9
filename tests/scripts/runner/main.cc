// Runs one SQL script against a server and reports each record that went otherwise than written.
// At a "restart" record it prints that word, and goes on when it has read a line of input.

#include <fmt/core.h>

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/scripts/runner/player.h"
#include "tests/scripts/runner/script.h"

namespace freshet::scripts {
namespace {

constexpr const char* kUsage = "usage: run_script DSN SCRIPT [--plain-views] [--rewrite]";

struct Options {
  PlayerOptions player;
  std::string path;
  bool rewrites = false;  // Puts what happened into the script, instead of failing.
};

Options ParseOptions(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2) throw std::runtime_error(kUsage);
  Options options{.player = {.dsn = arguments[0]}, .path = arguments[1]};
  for (size_t i = 2; i < arguments.size(); ++i) {
    if (arguments[i] == "--plain-views") {
      options.player.plain_views = true;
    } else if (arguments[i] == "--rewrite") {
      options.rewrites = true;
    } else {
      throw std::runtime_error(kUsage);
    }
  }
  return options;
}

std::vector<Record> ReadScript(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(fmt::format("could not open {}", path));
  std::vector<Record> records = ParseScript(file);
  if (records.empty() || records.front().kind == RecordKind::kComment) {
    throw std::runtime_error(fmt::format("{} has no records", path));
  }
  return records;
}

std::string PlayAndFormat(Player& player, const Record& record) {
  try {
    return FormatRecord(player.Play(record));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("line {}: {}", record.line, error.what()));
  }
}

bool Run(const Options& options) {
  Player player(options.player);
  std::string transcript;
  bool passed = true;
  for (const Record& record : ReadScript(options.path)) {
    const std::string expected = FormatRecord(record);
    const std::string actual = PlayAndFormat(player, record);
    transcript += record.comments + actual;
    if (actual != expected && !options.rewrites) {
      fmt::print(stderr, "{}:{}: expected\n{}but got\n{}\n", options.path, record.line, expected,
                 actual);
      passed = false;
    }
  }
  if (options.rewrites && !(std::ofstream(options.path) << transcript << std::flush)) {
    throw std::runtime_error(fmt::format("could not write {}", options.path));
  }
  return passed;
}

}  // namespace
}  // namespace freshet::scripts

int main(int argc, char** argv) {
  try {
    return freshet::scripts::Run(freshet::scripts::ParseOptions({argv + 1, argv + argc})) ? 0 : 1;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
