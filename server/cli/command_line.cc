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

#include "sql/parser/dialect_switch.h"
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
  std::string kafka;
  std::string kafka_properties;
  std::string schema_registry;
};

void AddServerFlags(CLI::App& command, ServerFlags& flags, const std::string& data_help) {
  command.add_option("--data", flags.data, data_help)->envname("FRESHET_DATA")->type_name("DIR");
  command.option_defaults()->always_capture_default();
  command.add_option("--listen", flags.listen, "Where PostgreSQL clients connect")
      ->envname("FRESHET_LISTEN")
      ->type_name("HOST:PORT");
  command.add_option("--http", flags.http, "Where the REST API and /healthz are served")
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
  command.add_option("--kafka", flags.kafka, "The brokers of ksqlDB's streams and tables")
      ->envname("FRESHET_KAFKA")
      ->type_name("HOST:PORT");
  command
      .add_option("--kafka-properties", flags.kafka_properties,
                  "Their clients' properties, such as how to log in")
      ->envname("FRESHET_KAFKA_PROPERTIES")
      ->type_name("FILE");
  command.add_option("--schema-registry", flags.schema_registry, "The registry of their schemas")
      ->envname("FRESHET_SCHEMA_REGISTRY")
      ->type_name("URL");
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
          .file_roots = {flags.allow_files.begin(), flags.allow_files.end()},
          .kafka = flags.kafka,
          .kafka_properties = flags.kafka_properties,
          .schema_registry = flags.schema_registry};
}

// As they are written; one that is empty was not.
struct SqlFlags {
  std::string host;
  std::string port;
  std::string user;
  std::string database;
  std::string tls_mode;
  std::string root_certificates;
  std::string dialect = "postgres";
  SqlCommand command;
};

void AddSqlFlags(CLI::App& command, SqlFlags& flags) {
  const auto add_input = [&](const char* names, bool is_file, const char* help) {
    const auto append = [&flags, is_file](const std::string& text) {
      flags.command.inputs.push_back({is_file, text});
    };
    return command.add_option_function<std::string>(names, append, help)->trigger_on_parse();
  };
  command.set_help_flag("--help", "Print this help message and exit");
  add_input("-f,--file", /*is_file=*/true, "A script to run; - is the standard input")
      ->type_name("FILE");
  add_input("-c,--command", /*is_file=*/false, "Statements to run")->type_name("SQL");
  command.add_option("--dialect", flags.dialect, "postgres (the default), flink or ksql")
      ->type_name("NAME");
  command.add_flag("-q,--quiet", flags.command.is_quiet, "Print results, but no command tags");
  command.add_option("-h,--host", flags.host, "Or PGHOST, or 127.0.0.1")->type_name("HOST");
  command.add_option("-p,--port", flags.port, "Or PGPORT, or 5544")->type_name("PORT");
  command.add_option("-U,--username", flags.user, "Or PGUSER, or freshet")->type_name("ROLE");
  command.add_option("-d,--dbname", flags.database, "Or PGDATABASE, or freshet")->type_name("NAME");
  command
      .add_option("--sslmode", flags.tls_mode,
                  "disable, prefer, require, verify-ca or verify-full; or PGSSLMODE, or prefer")
      ->type_name("MODE");
  command.add_option("--sslrootcert", flags.root_certificates, "Or PGSSLROOTCERT, or the system's")
      ->type_name("FILE");
  command.footer("The password is PGPASSWORD in the environment.");
}

std::string FlagOrEnvironment(const std::string& flag, const char* variable, const char* fallback) {
  if (!flag.empty()) return flag;
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : fallback;
}

SqlError InvalidSqlFlag(std::string_view what, std::string_view text, std::string_view choices) {
  return {SqlState::kInvalidParameterValue,
          fmt::format("invalid {} \"{}\": give {}", what, text, choices)};
}

uint16_t ParseServerPort(const std::string& text) {
  uint16_t port = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  if (error != std::errc() || stop != text.data() + text.size() || port == 0)
    throw InvalidSqlFlag("port", text, "a number from 1 to 65535");
  return port;
}

pg::TlsMode ParseTlsMode(const std::string& text) {
  if (text == "disable") return pg::TlsMode::kDisable;
  if (text == "prefer" || text == "allow") return pg::TlsMode::kPrefer;
  if (text == "require") return pg::TlsMode::kRequire;
  if (text == "verify-ca") return pg::TlsMode::kVerifyCa;
  if (text == "verify-full") return pg::TlsMode::kVerifyFull;
  throw InvalidSqlFlag("sslmode", text, "disable, prefer, require, verify-ca or verify-full");
}

SqlCommand ReadSqlFlags(const SqlFlags& flags) {
  SqlCommand command = flags.command;
  const std::optional<SqlDialect> dialect = FindDialect(flags.dialect);
  if (!dialect) throw InvalidSqlFlag("--dialect", flags.dialect, "postgres, flink or ksql");
  command.dialect = *dialect;
  command.connection = {
      .host = FlagOrEnvironment(flags.host, "PGHOST", "127.0.0.1"),
      .port = ParseServerPort(FlagOrEnvironment(flags.port, "PGPORT", "5544")),
      .user = FlagOrEnvironment(flags.user, "PGUSER", "freshet"),
      .password = FlagOrEnvironment("", "PGPASSWORD", ""),
      .database = FlagOrEnvironment(flags.database, "PGDATABASE", "freshet"),
      .tls = ParseTlsMode(FlagOrEnvironment(flags.tls_mode, "PGSSLMODE", "prefer")),
      .root_certificates = FlagOrEnvironment(flags.root_certificates, "PGSSLROOTCERT", "")};
  return command;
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

  SqlFlags sql_flags;
  CLI::App& sql = *app.add_subcommand("sql", "Run scripts on a server, or without any, a shell");
  AddSqlFlags(sql, sql_flags);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return PrintCommand{text.str()};
  }

  if (sql.parsed()) return ReadSqlFlags(sql_flags);
  if (demo.parsed()) {
    DemoCommand command{.server = ReadServerFlags(demo_flags)};
    if (seconds > 0) command.duration = std::chrono::seconds(seconds);
    return command;
  }
  if (!serve.parsed()) throw CLI::RequiredError("A subcommand, serve, demo or sql,");
  if (serve_flags.data.empty()) throw CLI::RequiredError("--data");
  return ServeCommand{ReadServerFlags(serve_flags)};
}

}  // namespace freshet
