// The grammar of a table's columns and constraints, in CREATE TABLE and in ALTER.
#pragma once

#include "sql/ast/statement.h"
#include "sql/parser/token_stream.h"

namespace freshet {

// These two begin after the kind of object.
ast::Statement::Node ParseCreateTable(TokenStream& in);
ast::Alter ParseAlterActions(TokenStream& in, ast::ObjectKind kind);

ast::ColumnDefinition ParseColumn(TokenStream& in);  // A name and a type.

bool AtTableConstraint(const TokenStream& in);
void ParseTableElement(TokenStream& in, std::string_view table, ast::TableElements& elements);

// Of the last column of `elements`.
void ParseColumnConstraints(TokenStream& in, std::string_view table, ast::TableElements& elements);

// (key [class] [ASC | DESC] [NULLS ...], ...), as in CREATE INDEX and ON CONFLICT.
std::vector<ast::IndexKey> ParseIndexKeys(TokenStream& in,
                                          std::vector<ast::Name>* operator_classes = nullptr);

bool ParseNullsDistinct(TokenStream& in);  // An optional NULLS [NOT] DISTINCT.
bool ParseCascade(TokenStream& in);        // An optional CASCADE or RESTRICT.

}  // namespace freshet
