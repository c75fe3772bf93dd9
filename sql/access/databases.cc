// CREATE, ALTER and DROP DATABASE.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <utility>

#include "sql/access/access_edit.h"
#include "sql/catalog/dependencies.h"
#include "sql/catalog/first_objects.h"
#include "sql/catalog/privileges.h"
#include "sql/parser/errors.h"
#include "sql/parser/spelling.h"

namespace freshet {
namespace {

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, FoldToLower(text)) > 0;
}

SqlError BadOption(const ast::DatabaseOption& option, std::string message) {
  return SqlError(SqlState::kSyntaxError, std::move(message)).At(option.name.position);
}

bool BooleanOf(const ast::DatabaseOption& option, bool by_default) {
  if (!option.value) return by_default;
  if (IsOneOf(*option.value, {"true", "on", "1"})) return true;
  if (IsOneOf(*option.value, {"false", "off", "0"})) return false;
  throw BadOption(option, option.name.text + " requires a Boolean value");
}

int32_t ConnectionLimitOf(const ast::DatabaseOption& option) {
  const std::string text = option.value.value_or("-1");
  int32_t limit = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc() || end != text.data() + text.size())
    throw BadOption(option, "connection_limit requires an integer value");
  if (limit >= -1) return limit;
  throw SqlError(SqlState::kInvalidParameterValue,
                 fmt::format("invalid connection limit: {}", limit));
}

// Those that ALTER DATABASE can change too.
void SetOption(const ast::DatabaseOption& option, DatabaseDefinition& database) {
  const std::string& name = option.name.text;
  if (name == "allow_connections") {
    database.allow_connections = BooleanOf(option, true);
  } else if (name == "is_template") {
    database.is_template = BooleanOf(option, false);
  } else if (name == "connection_limit") {
    database.connection_limit = ConnectionLimitOf(option);
  } else {
    throw BadOption(option, fmt::format("option \"{}\" not recognized", name));
  }
}

void RequireOneOf(const ast::DatabaseOption& option, std::initializer_list<std::string_view> values,
                  std::string hint) {
  if (!option.value || IsOneOf(*option.value, values)) return;
  throw NotSupported(fmt::format("{} \"{}\"", FoldToUpper(option.name.text), *option.value),
                     option.name.position)
      .WithHint(std::move(hint));
}

// These choose among things of which Freshet has one. False for any other option.
bool CheckFixedOption(const ast::DatabaseOption& option) {
  const std::string& name = option.name.text;
  if (name == "template") {
    RequireOneOf(option, {"template0", "template1"}, "A new database is always empty.");
  } else if (name == "encoding") {
    RequireOneOf(option, {"utf8", "utf-8", "unicode", "6"}, "Every database is in UTF8.");
  } else if (IsOneOf(name, {"locale", "lc_collate", "lc_ctype"})) {
    RequireOneOf(option, {"c", "posix", "c.utf-8", "c.utf8"}, "Every database has the C locale.");
  } else if (name == "locale_provider") {
    RequireOneOf(option, {"libc"}, "Every database has the C locale.");
  } else if (name == "tablespace") {
    RequireOneOf(option, {"pg_default"}, "All data is in the server's one directory.");
  } else if (name == "strategy") {
    RequireOneOf(option, {"wal_log", "file_copy"}, "A new database is always empty.");
  } else if (IsOneOf(name, {"icu_locale", "collation_version", "oid"})) {
    RequireOneOf(option, {}, "Leave this option out.");
  } else {
    return false;
  }
  return true;
}

RelationPtr OwnDatabase(const ast::Name& name, const AccessEdit& edit) {
  RelationPtr database = edit.Database(name.text);
  RequireOwnership(edit.catalog(), *database);
  return database;
}

bool IsCurrent(const Relation& database, const AccessEdit& edit) {
  return database.id == edit.catalog().viewpoint().database;
}

}  // namespace

void Apply(const ast::CreateDatabase& create, AccessEdit& edit) {
  if (!edit.UserHas(&RoleDefinition::create_database))
    throw Denied("permission denied to create database");
  const RelationId id = edit.services().new_id();
  Relation database{.id = id,
                    .kind = RelationKind::kDatabase,
                    .schema = "",
                    .name = create.name.text,
                    .database = kEveryDatabase,
                    .owner = edit.user()};
  for (const ast::DatabaseOption& option : create.options) {
    if (option.name.text != "owner") {
      if (!CheckFixedOption(option)) SetOption(option, database.database_options);
    } else if (option.value) {
      const RelationPtr owner = edit.Role({.name = *option.value});
      edit.RequireMembership(*owner);
      database.owner = owner->id;
    }
  }
  edit.Add(std::move(database));
  edit.Add(PublicSchema(edit.services().new_id(), id));
}

void Apply(const ast::AlterDatabase& alter, AccessEdit& edit) {
  Relation database = *OwnDatabase(alter.name, edit);
  for (const ast::DatabaseOption& option : alter.options)
    SetOption(option, database.database_options);
  if (!database.database_options.allow_connections && IsCurrent(database, edit)) {
    throw SqlError(SqlState::kFeatureNotSupported,
                   "cannot disallow connections for current database");
  }
  edit.Replace(std::move(database));
}

void Apply(const ast::RenameDatabase& rename, AccessEdit& edit) {
  const RelationPtr database = OwnDatabase(rename.name, edit);
  if (!edit.UserHas(&RoleDefinition::create_database))
    throw Denied("permission denied to rename database");
  if (database->name == rename.to.text) throw NameTaken(*database, *database);
  Relation renamed = *database;
  renamed.name = rename.to.text;
  edit.Replace(std::move(renamed));
  if (IsCurrent(*database, edit))
    throw SqlError(SqlState::kFeatureNotSupported, "current database cannot be renamed");
  edit.outcome().vacated = database;
}

void Apply(const ast::DropDatabase& drop, AccessEdit& edit) {
  if (drop.if_exists && edit.catalog().FindDatabase(drop.name.text) == nullptr) {
    edit.Notice(fmt::format("database \"{}\" does not exist, skipping", drop.name.text));
    return;
  }
  const RelationPtr database = OwnDatabase(drop.name, edit);
  if (database->database_options.is_template)
    throw SqlError(SqlState::kWrongObjectType, "cannot drop a template database");
  if (IsCurrent(*database, edit))
    throw SqlError(SqlState::kObjectInUse, "cannot drop the currently open database");
  if (database->id == kFirstDatabase) {
    throw SqlError(SqlState::kDependentObjectsStillExist,
                   fmt::format("cannot drop {} because it is required by the database system",
                               Describe(*database)));
  }
  AccessOutcome& outcome = edit.outcome();
  for (const auto& [id, object] : edit.catalog().relations()) {
    if (object->database == database->id) outcome.dropped.push_back(object);
  }
  outcome.cascade = true;
  outcome.vacated = database;
  outcome.force = drop.force;
  edit.Remove(database->id);
}

}  // namespace freshet
