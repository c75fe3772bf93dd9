#include "server/cli/command_line.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <sstream>
#include <thread>

#include "sql/types/sql_error.h"

namespace freshet {
namespace {

constexpr size_t kMinMemoryBytes = size_t{128} << 20;
constexpr size_t kMinBacklogBytes = size_t{1} << 20;
constexpr int kMaxWorkers = 256;

// As they are written.
struct ServerFlags {
  std::string data;
  std::string listen = "127.0.0.1:5544";
  std::string http = "127.0.0.1:8088";
  int workers = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, kMaxWorkers);
  std::string memory = "4G";
  std::string max_backlog = "16G";
  std::string tls_certificate;
  std::string tls_key;
  std::string secret_key_file;
  bool allows_lost_secrets = false;
  std::string require_tls = "none";
  std::vector<std::string> allow_files;
};

void AddServerFlags(CLI::App& command, ServerFlags& flags, const std::string& data_help) {
  command.add_option("--data", flags.data, data_help)->envname("FRESHET_DATA")->type_name("DIR");
  command.option_defaults()->always_capture_default();
  command.add_option("--listen", flags.listen, "Where PostgreSQL clients connect")
      ->envname("FRESHET_LISTEN")
      ->type_name("HOST:PORT");
  command.add_option("--http", flags.http, "Where /healthz is served")
      ->envname("FRESHET_HTTP")
      ->type_name("HOST:PORT");
  command.add_option("--workers", flags.workers, "Threads that maintain views")
      ->envname("FRESHET_WORKERS")
      ->check(CLI::Range(1, kMaxWorkers));
  command.add_option("--memory", flags.memory, "The most memory to use, from 128M")
      ->envname("FRESHET_MEMORY")
      ->type_name("SIZE");
  command
      .add_option(
          "--max-backlog", flags.max_backlog,
          "The most disk for changes that one sink, or one view's subscribers, have yet to take")
      ->envname("FRESHET_MAX_BACKLOG")
      ->type_name("SIZE");
  command.option_defaults()->always_capture_default(false);
  command
      .add_option("--tls-cert", flags.tls_certificate, "The TLS certificate and its chain, in PEM")
      ->envname("FRESHET_TLS_CERT")
      ->type_name("FILE");
  command.add_option("--tls-key", flags.tls_key, "Its private key; SIGHUP reads both again")
      ->envname("FRESHET_TLS_KEY")
      ->type_name("FILE");
  command
      .add_option("--secret-key-file", flags.secret_key_file,
                  "The key that encrypts stored secrets; by default, one in the data directory")
      ->envname("FRESHET_SECRET_KEY_FILE")
      ->type_name("FILE");
  command
      .add_flag("--allow-lost-secrets", flags.allows_lost_secrets,
                "Start although that key does not open every stored secret")
      ->envname("FRESHET_ALLOW_LOST_SECRETS");
  command
      .add_option("--require-tls", flags.require_tls,
                  "Who must use TLS: none, remote (all but loopback) or all")
      ->envname("FRESHET_REQUIRE_TLS")
      ->type_name("WHO")
      ->capture_default_str();
  command
      .add_option("--allow-files", flags.allow_files,
                  "Directories whose files SQL may name, with colons between them")
      ->envname("FRESHET_ALLOW_FILES")
      ->type_name("DIR")
      ->delimiter(':');
  command.footer(
      "FRESHET_PASSWORD in the environment gives the superuser a password, if it has none.");
}

// K, M, G and T count in 1024s, with or without a B or iB.
std::optional<size_t> UnitBytes(const std::string& spelling) {
  const std::string unit = CLI::detail::to_lower(spelling);
  if (unit.empty() || unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit[0]);
  const std::string ending = unit.substr(1);
  if (power == std::string_view::npos || (!ending.empty() && ending != "b" && ending != "ib"))
    return std::nullopt;
  return size_t{1} << (10 * (power + 1));
}

size_t ParseSize(std::string_view flag, const std::string& text, size_t least_bytes) {
  size_t count = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  const std::optional<size_t> unit = UnitBytes({stop, end});
  if (error != std::errc() || !unit || count > std::numeric_limits<size_t>::max() / *unit) {
    throw SqlError(SqlState::kInvalidParameterValue,
                   fmt::format("invalid {} \"{}\": give a whole number and a unit, such as "
                               "512M or 4G",
                               flag, text));
  }
  if (count * *unit < least_bytes) {
    throw SqlError(
        SqlState::kInvalidParameterValue,
        fmt::format("{} {} is too little: the least is {}M", flag, text, least_bytes >> 20));
  }
  return count * *unit;
}

TlsRequirement ReadTlsRequirement(const ServerFlags& flags) {
  const std::string who = CLI::detail::to_lower(flags.require_tls);
  if (who == "none") return TlsRequirement::kNone;
  if (who != "remote" && who != "all") {
    throw SqlError(
        SqlState::kInvalidParameterValue,
        fmt::format("invalid --require-tls \"{}\": give none, remote or all", flags.require_tls));
  }
  if (flags.tls_certificate.empty())
    throw SqlError(SqlState::kInvalidParameterValue,
                   "--require-tls needs --tls-cert and --tls-key");
  return who == "all" ? TlsRequirement::kAll : TlsRequirement::kRemote;
}

ServerOptions ReadServerFlags(const ServerFlags& flags) {
  if (flags.tls_certificate.empty() != flags.tls_key.empty())
    throw SqlError(SqlState::kInvalidParameterValue,
                   "give both --tls-cert and --tls-key, or neither");
  // It has no flag, since every user of the machine can read a command line.
  const char* password = std::getenv("FRESHET_PASSWORD");
  return {.data = flags.data,
          .listen = ParseListenAddress("--listen", flags.listen),
          .http = ParseListenAddress("--http", flags.http),
          .workers = static_cast<size_t>(flags.workers),
          .memory_bytes = ParseSize("--memory", flags.memory, kMinMemoryBytes),
          .max_backlog_bytes = ParseSize("--max-backlog", flags.max_backlog, kMinBacklogBytes),
          .tls_certificate = flags.tls_certificate,
          .tls_key = flags.tls_key,
          .requires_tls = ReadTlsRequirement(flags),
          .first_password = password != nullptr ? password : "",
          .secret_key_file = flags.secret_key_file,
          .allows_lost_secrets = flags.allows_lost_secrets,
          .file_roots = {flags.allow_files.begin(), flags.allow_files.end()}};
}

}  // namespace

Command ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("Freshet keeps SQL views over Kafka topics up to date.", "freshet");
  app.set_version_flag("--version", "freshet " FRESHET_VERSION);
  app.require_subcommand(0, 1);

  // Each has its own, since CLI11 also reads the environment for a subcommand that is not run.
  ServerFlags serve_flags;
  ServerFlags demo_flags;
  CLI::App& serve = *app.add_subcommand("serve", "Run the server");
  AddServerFlags(serve, serve_flags, "The data directory, which is created if need be (required)");

  int seconds = 0;
  CLI::App& demo = *app.add_subcommand("demo", "Run the server with a Kafka and a shop of its own");
  AddServerFlags(demo, demo_flags, "The data directory; a temporary one by default");
  demo.add_option("--seconds", seconds, "End after this long")
      ->envname("FRESHET_SECONDS")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()));

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return PrintCommand{text.str()};
  }

  if (demo.parsed()) {
    DemoCommand command{.server = ReadServerFlags(demo_flags)};
    if (seconds > 0) command.duration = std::chrono::seconds(seconds);
    return command;
  }
  if (!serve.parsed()) throw CLI::RequiredError("A subcommand, serve or demo,");
  if (serve_flags.data.empty()) throw CLI::RequiredError("--data");
  return ServeCommand{ReadServerFlags(serve_flags)};
}

}  // namespace freshet
