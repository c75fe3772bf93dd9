#include "sql/catalog/ksql_types.h"

#include <absl/strings/ascii.h>

#include "sql/catalog/ksql.h"

namespace freshet {
namespace {

constexpr const char* kKsqlTypeNameKey = "ksql.name";

}  // namespace

void StoreKsqlType(const RecordField& named, Relation& relation) {
  relation.dialect = SqlDialect::kKsql;
  relation.feed.found[kKsqlTypeNameKey] = named.name;
  relation.type = named.type;
}

const std::string& KsqlNameOfType(const Relation& relation) {
  return relation.feed.found.at(kKsqlTypeNameKey);
}

RelationPtr FindKsqlType(std::string_view name, const Catalog& catalog) {
  for (const std::string& schema : catalog.search_path()) {
    for (const std::string& spelling :
         {PostgresNameOf(name), absl::AsciiStrToUpper(std::string(name))}) {
      RelationPtr type = catalog.Find(schema, spelling);
      if (type != nullptr && IsKsqlType(*type) && KsqlNameOfType(*type) == name) return type;
    }
  }
  return nullptr;
}

}  // namespace freshet
