// Temporary relations. Each session keeps its own in a schema that is made when it is first needed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sql/catalog/catalog.h"

namespace freshet {

// To each session, this names its own temporary schema.
inline constexpr std::string_view kTemporarySchema = "pg_temp";

std::string TemporarySchemaOf(int32_t process_id);
bool IsTemporarySchema(std::string_view name);  // Of any session.

bool BelongsToAnotherSession(const Relation& relation, const Catalog& catalog);

// Throws if dropping what is temporary would take something permanent with it.
void CheckLifetime(const Relation& relation, const Catalog& catalog);

// Throws if the change would move something into or out of a temporary schema, or out of a job's.
void CheckStaysInPlace(const Relation& before, const Relation& after);

// The changes that remove a relation and all that depends on it. None if it is gone.
std::vector<CatalogChange> RemovalWithDependents(RelationId id, const Catalog& catalog);

}  // namespace freshet
