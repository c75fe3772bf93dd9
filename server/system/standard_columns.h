// What the views of information_schema have in common.
#pragma once

#include <string_view>

#include "server/system/listing.h"

namespace freshet {

inline std::string_view YesOrNo(bool condition) { return condition ? "YES" : "NO"; }

// Sets `prefix`_catalog, `prefix`_schema and `prefix`_name. The prefix is short.
void SetFullName(SystemRows& rows, std::string_view prefix, std::string_view schema,
                 std::string_view name, const Listing& listing);

inline void SetFullName(SystemRows& rows, std::string_view prefix, const Relation& relation,
                        const Listing& listing) {
  SetFullName(rows, prefix, relation.schema, relation.name, listing);
}

// Sets data_type and the lengths and precisions after it, and the type's full name under
// `name_prefix`.
void SetDataType(SystemRows& rows, Type type, std::string_view name_prefix, const Listing& listing);

// Whether the viewpoint's role has a privilege on it. No role sees another session's objects.
bool IsListedFor(const Listing& listing, const Relation& object);

// The tables, sources and views of either kind for which that holds.
std::vector<ListedClass> ListedTables(const Listing& listing);

}  // namespace freshet
