#include "sql/binder/bind_sequence.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sql/binder/bind_index.h"
#include "sql/binder/lookup.h"
#include "sql/binder/type_names.h"
#include "sql/binder/write_target.h"
#include "sql/catalog/sequences.h"
#include "sql/expr/build.h"
#include "sql/expr/reg_casts.h"
#include "sql/functions/function.h"
#include "sql/functions/registry.h"
#include "sql/parser/errors.h"
#include "sql/parser/parse_name.h"

namespace freshet {
namespace {

SqlError InvalidOption(std::string message) {
  return {SqlState::kInvalidParameterValue, std::move(message)};
}

SqlError WrongState(std::string message) {
  return {SqlState::kObjectNotInPrerequisiteState, std::move(message)};
}

IntegerRange RangeOf(TypeId type, std::string_view subject = "sequence") {
  if (const std::optional<IntegerRange> range = RangeOfInteger(type)) return *range;
  throw InvalidOption(fmt::format("{} type must be smallint, integer, or bigint", subject));
}

void CheckBounds(const SequenceDefinition& sequence) {
  const IntegerRange range = RangeOf(sequence.type);
  const auto check = [&](std::string_view option, int64_t bound) {
    if (bound >= range.min && bound <= range.max) return;
    throw InvalidOption(fmt::format("{} ({}) is out of range for sequence data type {}", option,
                                    bound, TypeName(sequence.type)));
  };
  check("MAXVALUE", sequence.max);
  check("MINVALUE", sequence.min);
  if (sequence.min < sequence.max) return;
  throw InvalidOption(
      fmt::format("MINVALUE ({}) must be less than MAXVALUE ({})", sequence.min, sequence.max));
}

// A bound that was the limit of the old type becomes that of the new one.
void SetTypeAndBounds(SequenceDefinition& sequence, TypeId type,
                      const ast::SequenceOptions& options, bool is_new) {
  const IntegerRange old_range = RangeOf(sequence.type);
  const IntegerRange range = RangeOf(type);
  const bool is_retyped = !is_new && (options.type || type != sequence.type);
  const bool max_follows = is_retyped && sequence.max == old_range.max;
  const bool min_follows = is_retyped && sequence.min == old_range.min;
  const bool rises = sequence.increment > 0;
  if (is_new || options.max || max_follows) sequence.max = rises || max_follows ? range.max : -1;
  if (is_new || options.min || min_follows) sequence.min = !rises || min_follows ? range.min : 1;
  if (options.max) sequence.max = options.max->value.value_or(sequence.max);
  if (options.min) sequence.min = options.min->value.value_or(sequence.min);
  sequence.type = type;
  CheckBounds(sequence);
}

void SetOptions(SequenceDefinition& sequence, TypeId type, const ast::SequenceOptions& options,
                bool is_new) {
  sequence.increment = options.increment.value_or(sequence.increment);
  if (sequence.increment == 0) throw InvalidOption("INCREMENT must not be zero");
  sequence.cycles = options.cycles.value_or(sequence.cycles);
  SetTypeAndBounds(sequence, type, options, is_new);

  if (is_new) sequence.start = sequence.increment > 0 ? sequence.min : sequence.max;
  sequence.start = options.start.value_or(sequence.start);
  CheckWithinBounds(sequence, "START", sequence.start);
  if (is_new || options.restart) {
    sequence.counter = {};
    sequence.origin = {options.restart ? options.restart->value.value_or(sequence.start)
                                       : sequence.start};
    CheckWithinBounds(sequence, "RESTART", sequence.origin.value);
  }
  sequence.cache = options.cache.value_or(sequence.cache);
  if (sequence.cache <= 0)
    throw InvalidOption(fmt::format("CACHE ({}) must be greater than zero", sequence.cache));
}

// `parts` are those of [[database.]schema.]name.
ast::QualifiedName NameOfParts(std::span<const ast::Name> parts) {
  if (parts.size() > 3)
    throw SqlError(SqlState::kSyntaxError, "improper relation name (too many dotted names)");
  ast::QualifiedName name{.name = parts.back().text, .position = parts.front().position};
  if (parts.size() > 1) name.schema = parts[parts.size() - 2].text;
  if (parts.size() > 2) name.database = parts.front().text;
  return name;
}

void SetOwningColumn(Relation& sequence, std::span<const ast::Name> parts, RelationId role,
                     const Catalog& catalog) {
  if (const RelationPtr table = TableOfIdentity(sequence, catalog)) {
    throw SqlError(SqlState::kFeatureNotSupported, "cannot change ownership of identity sequence")
        .WithDetail(
            fmt::format(R"(Sequence "{}" is linked to table "{}".)", sequence.name, table->name));
  }
  sequence.sequence.table = {};
  sequence.sequence.column = 0;
  if (parts.empty()) return;
  if (parts.size() == 1) {
    throw SqlError(SqlState::kSyntaxError, "invalid OWNED BY option")
        .WithHint("Specify OWNED BY table.column or OWNED BY NONE.");
  }
  const RelationPtr table = ResolveRelation(NameOfParts(parts.first(parts.size() - 1)), catalog);
  if (table->kind == RelationKind::kView)
    throw NotSupported("a sequence that is owned by a view", parts.front().position);
  if (table->kind != RelationKind::kTable) {
    throw SqlError(SqlState::kWrongObjectType,
                   fmt::format("sequence cannot be owned by relation \"{}\"", table->name))
        .WithDetail(fmt::format("This operation is not supported for {}s.", KindName(table->kind)));
  }
  if (table->owner != role)
    throw WrongState("sequence must have same owner as table it is linked to");
  if (table->schema != sequence.schema)
    throw WrongState("sequence must be in same schema as table it is linked to");
  sequence.sequence.table = table->id;
  sequence.sequence.column = ResolveColumn(parts.back(), *table);
}

void ApplyOptions(Relation& sequence, const ast::SequenceOptions& options, bool is_new,
                  BindContext& context) {
  if (options.name) {
    throw SqlError(SqlState::kSyntaxError, "invalid sequence option SEQUENCE NAME")
        .At(options.name->position);
  }
  const TypeId type =
      options.type ? ResolveType(*options.type, context).id : sequence.sequence.type;
  SetOptions(sequence.sequence, type, options, is_new);
  if (!options.owned_by) return;
  const RelationId role = is_new ? context.catalog.viewpoint().role : sequence.owner;
  SetOwningColumn(sequence, *options.owned_by, role, context.catalog);
}

std::string NameColumnSequence(const Relation& table, uint32_t place,
                               const ast::SequenceOptions& options,
                               std::span<const Relation> others, const Catalog& catalog) {
  if (!options.name) {
    return MakeUpName(table.name, {&table.columns[place].name, 1}, "seq",
                      [&](const std::string& name) {
                        return catalog.Find(table.schema, name) != nullptr ||
                               std::ranges::count(others, name, &Relation::name) > 0;
                      });
  }
  if (!options.name->schema.empty() && options.name->schema != table.schema)
    throw WrongState("sequence must be in same schema as table it is linked to");
  return options.name->name;
}

void AddColumnSequence(const Relation& table, uint32_t place, const ast::SequenceOptions& options,
                       std::vector<Relation>& sequences, const Catalog& catalog) {
  if (options.type) {
    throw SqlError(SqlState::kSyntaxError, "conflicting or redundant options")
        .At(options.type->name.position);
  }
  if (options.owned_by) throw NotSupported("OWNED BY on an identity column", 0);
  const TypeId type = table.columns[place].type.id;
  RangeOf(type, "identity column");
  Relation sequence{.schema = table.schema,
                    .name = NameColumnSequence(table, place, options, sequences, catalog),
                    .temporary = table.temporary,
                    .unlogged = table.unlogged};
  LayOutSequence(sequence);
  SetOptions(sequence.sequence, type, options, /*is_new=*/true);
  sequence.sequence.column = place;
  sequences.push_back(std::move(sequence));
}

// Those that were written for the column, or those of the identity that LIKE copies.
ast::SequenceOptions OptionsOf(const std::string& column, const ast::TableElements& written,
                               const Catalog& catalog) {
  for (const ast::ColumnDefinition& declared : written.columns) {
    if (declared.name.text == column && declared.identity) return declared.identity->options;
  }
  for (const ast::LikeTable& like : written.likes) {
    const RelationPtr model = FindRelation(like.table, catalog);
    const std::optional<uint32_t> place = FindColumn(column, *model);
    if (!place) continue;
    const std::optional<Sequence>& use = model->columns[*place].sequence;
    if (!use) continue;
    const SequenceDefinition& copied = catalog.Find(use->id)->sequence;
    using Setting = ast::SequenceOptions::Setting;
    return {.start = copied.start,
            .increment = copied.increment,
            .cache = copied.cache,
            .min = Setting{copied.min},
            .max = Setting{copied.max},
            .cycles = copied.cycles};
  }
  return {};
}

// The sequence that the statement is to give the column, or to redefine for it.
auto FindPending(std::vector<Relation>& sequences, uint32_t place) {
  return std::ranges::find(sequences, place,
                           [](const Relation& other) { return other.sequence.column; });
}

void ChangeIdentityOptions(BoundAlter& alter, uint32_t place, RelationId sequence,
                           const ast::SequenceOptions& options, const Catalog& catalog) {
  if (FindPending(alter.sequences, place) == alter.sequences.end())
    alter.sequences.push_back(*catalog.Find(sequence));
  SetOptions(FindPending(alter.sequences, place)->sequence, alter.after.columns[place].type.id,
             options,
             /*is_new=*/false);
}

SequenceKind KindOfIdentity(bool always) {
  return always ? SequenceKind::kIdentityAlways : SequenceKind::kIdentityByDefault;
}

void CheckMayBecomeIdentity(const ColumnDefinition& column, std::string_view subject) {
  if (!column.not_null) {
    throw WrongState(
        fmt::format("{} must be declared NOT NULL before identity can be added", subject));
  }
  if (IsIdentity(column))
    throw WrongState(fmt::format("{} is already an identity column", subject));
  if (column.default_value || column.generated || column.sequence)
    throw WrongState(fmt::format("{} already has a default value", subject));
}

void DropIdentity(BoundAlter& alter, uint32_t place, RelationId sequence) {
  if (std::ranges::count(alter.filled_columns, place, &FilledColumn::column) > 0)
    throw NotSupported("dropping the identity of a column as it is added", 0);
  if (const auto pending = FindPending(alter.sequences, place); pending != alter.sequences.end())
    alter.sequences.erase(pending);
  if (sequence != RelationId{}) alter.dropped_sequences.push_back(sequence);
  alter.after.columns[place].sequence.reset();
}

// Null unless `expr` is a constant's cast to regclass, and names a sequence.
RelationPtr FindNamedSequence(const Expr& expr, const Catalog& catalog) {
  const std::optional<std::string> text =
      expr.type == TypeId::kRegClass ? RegCastLiteral(expr) : std::nullopt;
  if (!text) return nullptr;
  TokenStream in(*text);
  std::vector<ast::Name> parts;
  do {
    if (!in.At(TokenKind::kWord) && !AtName(in)) return nullptr;
    parts.push_back(ParseLabel(in));
  } while (in.Accept("."));
  if (!in.At(TokenKind::kEnd)) return nullptr;
  const ast::QualifiedName name = NameOfParts(parts);
  RelationPtr found = FindRelation(name, catalog);
  return found != nullptr && found->kind == RelationKind::kSequence ? found : nullptr;
}

Expr MakeSequenceName(RelationId sequence) {
  const Value oid = Value::Of(TypeId::kOid, static_cast<int64_t>(sequence));
  return MakeRegCast(MakeConstant(oid), TypeId::kRegClass);
}

Expr MakeNextval(RelationId sequence) {
  const ScalarFunction& nextval = BuiltinFunctions().Overloads("nextval").front();
  return {Call{&nextval}, TypeId::kInt64, {MakeSequenceName(sequence)}};
}

bool ReadsSequence(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  const std::string_view name = call != nullptr ? std::string_view(call->function->name) : "";
  return name == "nextval" || name == "currval" || name == "lastval" ||
         std::ranges::any_of(expr.args, ReadsSequence);
}

bool IsNextval(const Expr& expr) {
  const auto* call = std::get_if<Call>(&expr.node);
  return call != nullptr && call->function->name == "nextval";
}

void TieToSequences(Expr& expr, const Relation& table, const Catalog& catalog) {
  if (SequenceNamedBy(expr)) throw NotSupported("an OID that is cast to regclass in a default", 0);
  if (const RelationPtr sequence = FindNamedSequence(expr, catalog)) {
    if (sequence->temporary && !table.temporary)
      throw NotSupported("a temporary sequence in the default of a permanent table", 0);
    expr = MakeSequenceName(sequence->id);
    return;
  }
  for (Expr& arg : expr.args) TieToSequences(arg, table, catalog);
  if (!IsNextval(expr)) return;
  const std::optional<std::string> name = RegCastLiteral(expr.args.front());
  if (name)
    throw SqlError(SqlState::kUndefinedTable, fmt::format("relation \"{}\" does not exist", *name));
}

}  // namespace

void DefineSequence(Relation& sequence, const ast::SequenceOptions& options, BindContext& context) {
  LayOutSequence(sequence);
  ApplyOptions(sequence, options, /*is_new=*/true, context);
}

void AlterSequence(Relation& sequence, const ast::SequenceOptions& options, BindContext& context) {
  ApplyOptions(sequence, options, /*is_new=*/false, context);
}

void AddColumnSequences(const Relation& table, const ast::TableElements& written,
                        std::vector<Relation>& sequences, BindContext& context) {
  for (uint32_t place = 0; place < table.columns.size(); ++place) {
    const ColumnDefinition& column = table.columns[place];
    if (!column.sequence || column.sequence->id != RelationId{}) continue;
    if (FindPending(sequences, place) != sequences.end()) continue;
    AddColumnSequence(table, place, OptionsOf(column.name, written, context.catalog), sequences,
                      context.catalog);
  }
}

void AlterIdentity(BoundAlter& alter, const ast::AlterIdentity& change, BindContext& context) {
  using Verb = ast::AlterIdentity::Verb;
  const uint32_t place = ResolveColumn(change.column, alter.after);
  ColumnDefinition& column = alter.after.columns[place];
  const std::string subject =
      fmt::format(R"(column "{}" of relation "{}")", column.name, alter.after.name);
  if (change.verb == Verb::kAdd) {
    AddColumnSequence(alter.after, place, change.options, alter.sequences, context.catalog);
    CheckMayBecomeIdentity(column, subject);
    column.sequence = Sequence{.kind = KindOfIdentity(change.always.value_or(false))};
    return;
  }
  if (!column.sequence || !IsIdentity(column)) {
    if (!change.if_exists) throw WrongState(subject + " is not an identity column");
    alter.notices.push_back(subject + " is not an identity column, skipping");
    return;
  }
  if (change.verb == Verb::kDrop) return DropIdentity(alter, place, column.sequence->id);

  if (change.always) column.sequence->kind = KindOfIdentity(*change.always);
  ChangeIdentityOptions(alter, place, column.sequence->id, change.options, context.catalog);
}

void RetypeSequence(BoundAlter& alter, uint32_t place, const Catalog& catalog) {
  ColumnDefinition& column = alter.after.columns[place];
  if (!column.sequence) return;
  const RelationId sequence = column.sequence->id;
  if (IsIdentity(column)) {
    RangeOf(column.type.id, "identity column");
    ChangeIdentityOptions(alter, place, sequence, {}, catalog);
  } else if (!RangeOfInteger(column.type.id)) {
    column.default_value = MakeNextval(sequence);
    column.sequence.reset();
  }
}

void TieDefaultToSequences(ColumnDefinition& column, const Relation& table,
                           const Catalog& catalog) {
  if (!column.default_value) return;
  TieToSequences(*column.default_value, table, catalog);
  const Expr* value = &*column.default_value;
  if (const auto* cast = std::get_if<Cast>(&value->node); cast != nullptr && !cast->is_explicit)
    value = &value->args.front();
  if (!RangeOfInteger(column.type.id) || !IsNextval(*value)) return;
  if (const std::optional<RelationId> sequence = SequenceNamedBy(value->args.front())) {
    column.sequence = Sequence{*sequence};
    column.default_value.reset();
  }
}

std::optional<Expr> SerialDefaultInOrder(const ColumnDefinition& column, const Relation& table) {
  const auto reads_sequence = [](const ColumnDefinition& other) {
    return other.default_value && ReadsSequence(*other.default_value);
  };
  if (!column.sequence || IsIdentity(column) || std::ranges::none_of(table.columns, reads_sequence))
    return std::nullopt;
  return MakeCast(MakeNextval(column.sequence->id), column.type);
}

}  // namespace freshet
