// DESCRIBE and EXPLAIN, and the descriptions that listings share with them.
#pragma once

#include <span>
#include <string_view>

#include "server/ksql/answer.h"
#include "server/ksql/queries.h"
#include "sql/ast/ksql.h"

namespace freshet {

StatementResult DescribeKsqlObject(const ast::KsqlDescribe& describe,
                                   const StatementContext& context);
StatementResult ExplainKsql(const ast::KsqlExplain& explain, const StatementContext& context);

std::string_view QueryStatus(const KsqlQuery& query, const StatementContext& context);  // "RUNNING"

JsonText SchemaJson(Type type);
JsonText RunningQueryJson(const KsqlQuery& query, const StatementContext& context);
JsonText QueryDescriptionJson(const KsqlQuery& query, const StatementContext& context);
JsonText SourceDescriptionJson(const KsqlObject& object, bool is_extended,
                               std::span<const KsqlQuery> all_queries,
                               const StatementContext& context);

// Throws 42501 unless the role may read each.
void RequireRightToRead(std::span<const KsqlObject> sources, const Catalog& catalog);

}  // namespace freshet
