#include "sql/binder/bind_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "sql/binder/bind_ddl.h"
#include "sql/binder/lookup.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/references.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"
#include "sql/types/secrets.h"

namespace freshet {
namespace {

constexpr size_t kMaxSecretBytes = size_t{1} << 20;

struct ConnectionType {
  std::string_view name;
  std::string_view connector;  // Of a source. Empty for one that is named in ENCODE (...).
};
constexpr std::array<ConnectionType, 4> kConnectionTypes = {{{"kafka", "kafka"},
                                                             {"postgres", "postgres-cdc"},
                                                             {"mysql", "mysql-cdc"},
                                                             {"schema_registry", ""}}};

SqlError BadOption(std::string message) {
  return {SqlState::kInvalidParameterValue, std::move(message)};
}

// Any other value may be shown in a status or an error.
bool MayTakeSecret(std::string_view option) {
  constexpr std::array kEndings = {"username",        "user",       "pem",          "ssl_ca",
                                   "ssl_certificate", "access.key", "ssl.root.cert"};
  return IsSecretOption(option) ||
         std::ranges::any_of(kEndings, [&](const char* end) { return option.ends_with(end); });
}

bool IsAddress(std::string_view option) {
  constexpr std::array kEndings = {"host",
                                   "hostname",
                                   "bootstrap.server",
                                   "bootstrap.servers",
                                   "metadata.broker.list",
                                   "schema.registry",
                                   "s3.endpoint"};
  return std::ranges::any_of(kEndings, [&](const char* end) { return option.ends_with(end); });
}

// An address is stored and shown as it is.
void RefuseLoginInAddress(const ast::ConnectorOption& option) {
  if (!IsAddress(option.name.text) || option.value.find('@') == std::string::npos) return;
  throw BadOption(fmt::format("invalid value for option \"{}\"", option.name.text))
      .WithHint("An address cannot hold a user name or a password. They have options of their own.")
      .At(option.name.position);
}

RelationId ResolveReference(const ast::Name& option, const ast::QualifiedName& name,
                            const Catalog& catalog) {
  const bool is_secret = option.text != "connection";
  if (is_secret && !MayTakeSecret(option.text)) {
    throw BadOption(fmt::format("option \"{}\" cannot be given a secret", option.text))
        .WithDetail("Its value may appear in errors.")
        .WithHint("A secret can hold a password, a user name, a key or a certificate.")
        .At(option.position);
  }
  const RelationKind kind = is_secret ? RelationKind::kSecret : RelationKind::kConnection;
  CheckSchemaExists(name, catalog);
  const RelationPtr named = FindRelation(name, catalog);
  if (named == nullptr) {
    throw SqlError(SqlState::kUndefinedObject,
                   fmt::format("{} \"{}\" does not exist", KindName(kind), Spelling(name)))
        .At(name.position);
  }
  if (named->kind != kind) throw WrongKind(*named, kind).At(name.position);
  return named->id;
}

std::optional<std::string> PlainOption(const Relation& relation, const std::string& name) {
  const auto found = relation.options.find(name);
  return found == relation.options.end() ? std::nullopt : std::optional(found->second);
}

bool RemoveOption(const std::string& name, Relation& relation) {
  if (const auto found = relation.references.find(name); found != relation.references.end()) {
    const RelationId id = found->second;
    relation.references.erase(found);
    const auto names_it = [id](const auto& reference) { return reference.second == id; };
    if (std::ranges::none_of(relation.references, names_it)) std::erase(relation.depends_on, id);
    return true;
  }
  return relation.options.erase(name) + relation.sealed.erase(name) > 0;
}

const ConnectionType& TypeOfConnection(const Relation& connection) {
  constexpr const char* kHint = "The types are 'kafka', 'schema_registry', 'postgres' and 'mysql'.";
  const auto written = connection.options.find(kConnectionType);
  if (written == connection.options.end())
    throw BadOption("option \"type\" is required").WithHint(kHint);
  const auto* type =
      std::ranges::find(kConnectionTypes, FoldToLower(written->second), &ConnectionType::name);
  if (type != kConnectionTypes.end()) return *type;
  throw SqlError(SqlState::kFeatureNotSupported,
                 fmt::format("connection type \"{}\" is not supported", written->second))
      .WithHint(kHint);
}

void CheckConnectionSuits(const Relation& connection, std::string_view prefix,
                          const Relation& user) {
  const ConnectionType& type = TypeOfConnection(connection);
  const std::string_view connector =
      user.kind == RelationKind::kSink && !type.connector.empty() ? type.name : type.connector;
  if (connector == (prefix.empty() ? ConnectorOf(user) : "")) return;
  throw SqlError(
      SqlState::kWrongObjectType,
      fmt::format("cannot use connection \"{}\" of type '{}' here", connection.name, type.name))
      .WithHint(type.connector.empty()
                    ? "It belongs among the options of ENCODE."
                    : fmt::format("It belongs in WITH, beside connector = '{}'.", connector));
}

void CheckOptionsAreApart(const Relation& connection, const std::string& prefix,
                          const Relation& user) {
  const std::set<std::string> own = OptionNames(user);
  for (const std::string& name : OptionNames(connection)) {
    if (name == kConnectionType || !own.contains(prefix + name)) continue;
    throw BadOption(fmt::format("option \"{}\" is set by both {} and {}", name, Describe(user),
                                Describe(connection)));
  }
}

void RefuseNestedConnection(const Relation& connection) {
  if (connection.references.contains("connection"))
    throw BadOption("a connection cannot name another connection");
}

Relation BeginLasting(const ast::QualifiedName& name, RelationKind kind, BindContext& context) {
  Relation relation = BeginDefinition(name, kind, context);
  if (relation.temporary)
    throw NotSupported(fmt::format("a temporary {}", KindName(kind)), name.position);
  return relation;
}

}  // namespace

void BindOptions(std::span<const ast::ConnectorOption> options, std::string_view prefix,
                 Relation& relation, const Catalog& catalog) {
  for (const ast::ConnectorOption& option : options) {
    const std::string& written = option.name.text;
    const std::string name = std::string(prefix) + written;
    if (written.starts_with(kEncodePrefix) || written.starts_with(kKeyEncodePrefix))
      throw BadOption(fmt::format("unknown option \"{}\"", written)).At(option.name.position);
    if (relation.options.contains(name) || relation.references.contains(name)) {
      throw BadOption(fmt::format("option \"{}\" specified more than once", written))
          .At(option.name.position);
    }
    if (!option.reference) {
      RefuseLoginInAddress(option);
      relation.options[name] = option.value;
      continue;
    }
    const RelationId id = ResolveReference(option.name, *option.reference, catalog);
    relation.references[name] = id;
    const auto place = std::ranges::lower_bound(relation.depends_on, id);
    if (place == relation.depends_on.end() || *place != id) relation.depends_on.insert(place, id);
  }
}

std::string ConnectorOf(const Relation& relation) {
  const auto connector = relation.options.find("connector");
  if (connector == relation.options.end()) throw BadOption("option \"connector\" is required");
  return FoldToLower(connector->second);
}

void CheckConnections(const Relation& relation, const Catalog& catalog) {
  for (const auto& [option, id] : relation.references) {
    const RelationPtr named = catalog.Find(id);
    if (named->kind != RelationKind::kConnection) continue;
    const std::string prefix = option.substr(0, option.rfind('.') + 1);
    CheckConnectionSuits(*named, prefix, relation);
    CheckOptionsAreApart(*named, prefix, relation);
  }
}

BoundCreate BindCreate(const ast::CreateSecret& create, BindContext& context) {
  Relation secret = BeginLasting(create.name, RelationKind::kSecret, context);
  ChangeSecret(create.contents, secret);
  return {std::move(secret), create.if_not_exists};
}

BoundCreate BindCreate(const ast::CreateConnection& create, BindContext& context) {
  Relation connection = BeginLasting(create.name, RelationKind::kConnection, context);
  BindOptions(create.options, "", connection, context.catalog);
  RefuseNestedConnection(connection);
  const std::string_view type = TypeOfConnection(connection).name;
  connection.options[kConnectionType] = type;
  return {std::move(connection), create.if_not_exists};
}

void ChangeSecret(const ast::AlterSecret& change, Relation& secret) {
  for (const ast::ConnectorOption& option : change.options) {
    if (option.name.text == "backend" && FoldToLower(option.value) == "meta") continue;
    throw NotSupported("any option of a secret but backend = 'meta'", option.name.position)
        .WithHint("Secrets are kept encrypted in the data directory.");
  }
  if (change.value.size() > kMaxSecretBytes) {
    throw SqlError(SqlState::kProgramLimitExceeded,
                   fmt::format("a secret can have at most {} bytes", kMaxSecretBytes));
  }
  secret.options[kSecretValue] = change.value;
}

void ChangeConnection(const ast::AlterConnection& change, Relation& connection,
                      const Catalog& catalog) {
  const Relation before = connection;
  for (const ast::Name& name : change.reset) {
    if (!RemoveOption(name.text, connection))
      throw BadOption(fmt::format("option \"{}\" is not set", name.text)).At(name.position);
  }
  for (const ast::ConnectorOption& option : change.set) RemoveOption(option.name.text, connection);
  BindOptions(change.set, "", connection, catalog);
  RefuseNestedConnection(connection);
  const auto is_changed = [&](const char* name) {
    return PlainOption(before, name) != PlainOption(connection, name);
  };
  if (is_changed(kConnectionType)) throw BadOption("cannot change the type of a connection");

  for (const RelationPtr& user : catalog.Dependents(connection.id)) {
    if (is_changed("database.name")) {
      throw SqlError(SqlState::kDependentObjectsStillExist,
                     fmt::format("cannot change the database of {} because {} depends on it",
                                 Describe(connection), Describe(*user)));
    }
    for (const auto& [option, id] : user->references) {
      if (id == connection.id)
        CheckOptionsAreApart(connection, option.substr(0, option.rfind('.') + 1), *user);
    }
  }
}

void ChangeLogin(const ast::AlterConnection& change, Relation& fed, const Catalog& catalog) {
  const FeedKind kind = fed.feed.kind;
  if (kind == FeedKind::kNone || kind == FeedKind::kCaptured || kind == FeedKind::kTableSink) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("{} has no connector of its own", Describe(fed)));
  }
  for (const ast::ConnectorOption& option : change.set) {
    const std::string& name = option.name.text;
    if (!MayTakeSecret(name) && !IsAddress(name) && name != "port") {
      throw NotSupported(fmt::format("changing option \"{}\"", name), option.name.position)
          .WithHint("Only an address, a user name, a password, a key or a certificate can change.");
    }
    bool is_set = false;
    for (const std::string_view prefix : {std::string_view(), kEncodePrefix, kKeyEncodePrefix}) {
      if (!RemoveOption(std::string(prefix) + name, fed)) continue;
      BindOptions({&option, 1}, prefix, fed, catalog);
      is_set = true;
    }
    if (is_set) continue;
    throw BadOption(fmt::format("option \"{}\" is not set by {}", name, Describe(fed)))
        .WithHint("ALTER CONNECTION changes the options that come from a connection.")
        .At(option.name.position);
  }
}

}  // namespace freshet
