// The tables that Materialize's statements make of a source: FOR ALL TABLES and its like, and
// CREATE TABLE ... FROM SOURCE.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/ast/statement.h"
#include "sql/catalog/relation.h"

namespace freshet {

// A CREATE TABLE for each table that `written.subsources` chooses among those that `source` offers.
std::vector<ast::CreateSource> SubsourceStatements(const ast::FeedDefinition& written,
                                                   const Relation& source,
                                                   std::span<const ast::QualifiedName> offered);

// These take a definition with a `reference` to `source`. For a topic, the table gets the source's
// options. For a database, there is our own spelling.
void InheritTopic(const ast::FeedDefinition& written, const Relation& source, Relation& table);
ast::FeedPtr CapturedByReference(const ast::FeedDefinition& written, const Relation& source);

// The upstream's columns after TEXT COLUMNS and EXCLUDE COLUMNS.
std::vector<ColumnDefinition> ApplyColumnChoices(const ast::FeedDefinition& written,
                                                 std::span<const ColumnDefinition> described);

}  // namespace freshet
