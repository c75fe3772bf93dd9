// The views of information_schema, with PostgreSQL 15's OIDs and columns. A column has the base
// type of its domain, which is what PostgreSQL sends to clients too.
#include "sql/catalog/postgres_catalogs.h"

namespace freshet {
namespace {

constexpr CatalogOutline kStandardOutlines[] = {
    {"administrable_role_authorizations", 13241, 13243, 13242,
     "grantee:name role_name:name is_grantable:varchar"},
    {"applicable_roles", 13236, 13238, 13237, "grantee:name role_name:name is_grantable:varchar"},
    {"attributes", 13245, 13247, 13246,
     "udt_catalog:name udt_schema:name udt_name:name attribute_name:name ordinal_position:int4 "
     "attribute_default:varchar is_nullable:varchar data_type:varchar "
     "character_maximum_length:int4 character_octet_length:int4 character_set_catalog:name "
     "character_set_schema:name character_set_name:name collation_catalog:name "
     "collation_schema:name collation_name:name numeric_precision:int4 "
     "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
     "interval_type:varchar interval_precision:int4 attribute_udt_catalog:name "
     "attribute_udt_schema:name attribute_udt_name:name scope_catalog:name scope_schema:name "
     "scope_name:name maximum_cardinality:int4 dtd_identifier:name "
     "is_derived_reference_attribute:varchar"},
    {"character_sets", 13250, 13252, 13251,
     "character_set_catalog:name character_set_schema:name character_set_name:name "
     "character_repertoire:name form_of_use:name default_collate_catalog:name "
     "default_collate_schema:name default_collate_name:name"},
    {"check_constraints", 13260, 13262, 13261,
     "constraint_catalog:name constraint_schema:name constraint_name:name check_clause:varchar"},
    {"collations", 13265, 13267, 13266,
     "collation_catalog:name collation_schema:name collation_name:name pad_attribute:varchar"},
    {"column_domain_usage", 13280, 13282, 13281,
     "domain_catalog:name domain_schema:name domain_name:name table_catalog:name "
     "table_schema:name table_name:name column_name:name"},
    {"column_options", 13503, 13505, 13504,
     "table_catalog:name table_schema:name table_name:name column_name:name option_name:name "
     "option_value:varchar"},
    {"column_privileges", 13285, 13287, 13286,
     "grantor:name grantee:name table_catalog:name table_schema:name table_name:name "
     "column_name:name privilege_type:varchar is_grantable:varchar"},
    {"column_udt_usage", 13290, 13292, 13291,
     "udt_catalog:name udt_schema:name udt_name:name table_catalog:name table_schema:name "
     "table_name:name column_name:name"},
    {"columns", 13295, 13297, 13296,
     "table_catalog:name table_schema:name table_name:name column_name:name "
     "ordinal_position:int4 column_default:varchar is_nullable:varchar data_type:varchar "
     "character_maximum_length:int4 character_octet_length:int4 numeric_precision:int4 "
     "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
     "interval_type:varchar interval_precision:int4 character_set_catalog:name "
     "character_set_schema:name character_set_name:name collation_catalog:name "
     "collation_schema:name collation_name:name domain_catalog:name domain_schema:name "
     "domain_name:name udt_catalog:name udt_schema:name udt_name:name scope_catalog:name "
     "scope_schema:name scope_name:name maximum_cardinality:int4 dtd_identifier:name "
     "is_self_referencing:varchar is_identity:varchar identity_generation:varchar "
     "identity_start:varchar identity_increment:varchar identity_maximum:varchar "
     "identity_minimum:varchar identity_cycle:varchar is_generated:varchar "
     "generation_expression:varchar is_updatable:varchar"},
    {"constraint_column_usage", 13300, 13302, 13301,
     "table_catalog:name table_schema:name table_name:name column_name:name "
     "constraint_catalog:name constraint_schema:name constraint_name:name"},
    {"constraint_table_usage", 13305, 13307, 13306,
     "table_catalog:name table_schema:name table_name:name constraint_catalog:name "
     "constraint_schema:name constraint_name:name"},
    {"domain_constraints", 13310, 13312, 13311,
     "constraint_catalog:name constraint_schema:name constraint_name:name domain_catalog:name "
     "domain_schema:name domain_name:name is_deferrable:varchar initially_deferred:varchar"},
    {"domain_udt_usage", 13315, 13317, 13316,
     "udt_catalog:name udt_schema:name udt_name:name domain_catalog:name domain_schema:name "
     "domain_name:name"},
    {"domains", 13320, 13322, 13321,
     "domain_catalog:name domain_schema:name domain_name:name data_type:varchar "
     "character_maximum_length:int4 character_octet_length:int4 character_set_catalog:name "
     "character_set_schema:name character_set_name:name collation_catalog:name "
     "collation_schema:name collation_name:name numeric_precision:int4 "
     "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
     "interval_type:varchar interval_precision:int4 domain_default:varchar udt_catalog:name "
     "udt_schema:name udt_name:name scope_catalog:name scope_schema:name scope_name:name "
     "maximum_cardinality:int4 dtd_identifier:name"},
    {"enabled_roles", 13325, 13327, 13326, "role_name:name"},
    {"foreign_data_wrapper_options", 13511, 13513, 13512,
     "foreign_data_wrapper_catalog:name foreign_data_wrapper_name:name option_name:name "
     "option_value:varchar"},
    {"foreign_data_wrappers", 13515, 13517, 13516,
     "foreign_data_wrapper_catalog:name foreign_data_wrapper_name:name "
     "authorization_identifier:name library_name:varchar foreign_data_wrapper_language:varchar"},
    {"foreign_server_options", 13524, 13526, 13525,
     "foreign_server_catalog:name foreign_server_name:name option_name:name option_value:varchar"},
    {"foreign_servers", 13528, 13530, 13529,
     "foreign_server_catalog:name foreign_server_name:name foreign_data_wrapper_catalog:name "
     "foreign_data_wrapper_name:name foreign_server_type:varchar foreign_server_version:varchar "
     "authorization_identifier:name"},
    {"foreign_table_options", 13537, 13539, 13538,
     "foreign_table_catalog:name foreign_table_schema:name foreign_table_name:name "
     "option_name:name option_value:varchar"},
    {"foreign_tables", 13541, 13543, 13542,
     "foreign_table_catalog:name foreign_table_schema:name foreign_table_name:name "
     "foreign_server_catalog:name foreign_server_name:name"},
    {"information_schema_catalog_name", 13227, 13229, 13228, "catalog_name:name"},
    {"key_column_usage", 13329, 13331, 13330,
     "constraint_catalog:name constraint_schema:name constraint_name:name table_catalog:name "
     "table_schema:name table_name:name column_name:name ordinal_position:int4 "
     "position_in_unique_constraint:int4"},
    {"parameters", 13334, 13336, 13335,
     "specific_catalog:name specific_schema:name specific_name:name ordinal_position:int4 "
     "parameter_mode:varchar is_result:varchar as_locator:varchar parameter_name:name "
     "data_type:varchar character_maximum_length:int4 character_octet_length:int4 "
     "character_set_catalog:name character_set_schema:name character_set_name:name "
     "collation_catalog:name collation_schema:name collation_name:name numeric_precision:int4 "
     "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
     "interval_type:varchar interval_precision:int4 udt_catalog:name udt_schema:name "
     "udt_name:name scope_catalog:name scope_schema:name scope_name:name "
     "maximum_cardinality:int4 dtd_identifier:name parameter_default:varchar"},
    {"referential_constraints", 13339, 13341, 13340,
     "constraint_catalog:name constraint_schema:name constraint_name:name "
     "unique_constraint_catalog:name unique_constraint_schema:name unique_constraint_name:name "
     "match_option:varchar update_rule:varchar delete_rule:varchar"},
    {"role_column_grants", 13344, 13346, 13345,
     "grantor:name grantee:name table_catalog:name table_schema:name table_name:name "
     "column_name:name privilege_type:varchar is_grantable:varchar"},
    {"role_table_grants", 13421, 13423, 13422,
     "grantor:name grantee:name table_catalog:name table_schema:name table_name:name "
     "privilege_type:varchar is_grantable:varchar with_hierarchy:varchar"},
    {"routines", 13377, 13379, 13378,
     "specific_catalog:name specific_schema:name specific_name:name routine_catalog:name "
     "routine_schema:name routine_name:name routine_type:varchar module_catalog:name "
     "module_schema:name module_name:name udt_catalog:name udt_schema:name udt_name:name "
     "data_type:varchar character_maximum_length:int4 character_octet_length:int4 "
     "character_set_catalog:name character_set_schema:name character_set_name:name "
     "collation_catalog:name collation_schema:name collation_name:name numeric_precision:int4 "
     "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
     "interval_type:varchar interval_precision:int4 type_udt_catalog:name type_udt_schema:name "
     "type_udt_name:name scope_catalog:name scope_schema:name scope_name:name "
     "maximum_cardinality:int4 dtd_identifier:name routine_body:varchar "
     "routine_definition:varchar external_name:varchar external_language:varchar "
     "parameter_style:varchar is_deterministic:varchar sql_data_access:varchar "
     "is_null_call:varchar sql_path:varchar schema_level_routine:varchar "
     "max_dynamic_result_sets:int4 is_user_defined_cast:varchar is_implicitly_invocable:varchar "
     "security_type:varchar to_sql_specific_catalog:name to_sql_specific_schema:name "
     "to_sql_specific_name:name as_locator:varchar created:timestamptz last_altered:timestamptz "
     "new_savepoint_level:varchar is_udt_dependent:varchar result_cast_from_data_type:varchar "
     "result_cast_as_locator:varchar result_cast_char_max_length:int4 "
     "result_cast_char_octet_length:int4 result_cast_char_set_catalog:name "
     "result_cast_char_set_schema:name result_cast_char_set_name:name "
     "result_cast_collation_catalog:name result_cast_collation_schema:name "
     "result_cast_collation_name:name result_cast_numeric_precision:int4 "
     "result_cast_numeric_precision_radix:int4 result_cast_numeric_scale:int4 "
     "result_cast_datetime_precision:int4 result_cast_interval_type:varchar "
     "result_cast_interval_precision:int4 result_cast_type_udt_catalog:name "
     "result_cast_type_udt_schema:name result_cast_type_udt_name:name "
     "result_cast_scope_catalog:name result_cast_scope_schema:name result_cast_scope_name:name "
     "result_cast_maximum_cardinality:int4 result_cast_dtd_identifier:name"},
    {"schemata", 13382, 13384, 13383,
     "catalog_name:name schema_name:name schema_owner:name default_character_set_catalog:name "
     "default_character_set_schema:name default_character_set_name:name sql_path:varchar"},
    {"sequences", 13386, 13388, 13387,
     "sequence_catalog:name sequence_schema:name sequence_name:name data_type:varchar "
     "numeric_precision:int4 numeric_precision_radix:int4 numeric_scale:int4 start_value:varchar "
     "minimum_value:varchar maximum_value:varchar increment:varchar cycle_option:varchar"},
    {"table_constraints", 13411, 13413, 13412,
     "constraint_catalog:name constraint_schema:name constraint_name:name table_catalog:name "
     "table_schema:name table_name:name constraint_type:varchar is_deferrable:varchar "
     "initially_deferred:varchar enforced:varchar nulls_distinct:varchar"},
    {"table_privileges", 13416, 13418, 13417,
     "grantor:name grantee:name table_catalog:name table_schema:name table_name:name "
     "privilege_type:varchar is_grantable:varchar with_hierarchy:varchar"},
    {"tables", 13425, 13427, 13426,
     "table_catalog:name table_schema:name table_name:name table_type:varchar "
     "self_referencing_column_name:name reference_generation:varchar "
     "user_defined_type_catalog:name user_defined_type_schema:name user_defined_type_name:name "
     "is_insertable_into:varchar is_typed:varchar commit_action:varchar"},
    {"transforms", 13430, 13432, 13431,
     "udt_catalog:name udt_schema:name udt_name:name specific_catalog:name specific_schema:name "
     "specific_name:name group_name:name transform_type:varchar"},
    {"triggers", 13440, 13442, 13441,
     "trigger_catalog:name trigger_schema:name trigger_name:name event_manipulation:varchar "
     "event_object_catalog:name event_object_schema:name event_object_table:name "
     "action_order:int4 action_condition:varchar action_statement:varchar "
     "action_orientation:varchar action_timing:varchar action_reference_old_table:name "
     "action_reference_new_table:name action_reference_old_row:name "
     "action_reference_new_row:name created:timestamptz"},
    {"user_defined_types", 13463, 13465, 13464,
     "user_defined_type_catalog:name user_defined_type_schema:name user_defined_type_name:name "
     "user_defined_type_category:varchar is_instantiable:varchar is_final:varchar "
     "ordering_form:varchar ordering_category:varchar ordering_routine_catalog:name "
     "ordering_routine_schema:name ordering_routine_name:name reference_type:varchar "
     "data_type:varchar character_maximum_length:int4 character_octet_length:int4 "
     "character_set_catalog:name character_set_schema:name character_set_name:name "
     "collation_catalog:name collation_schema:name collation_name:name numeric_precision:int4 "
     "numeric_precision_radix:int4 numeric_scale:int4 datetime_precision:int4 "
     "interval_type:varchar interval_precision:int4 source_dtd_identifier:name "
     "ref_dtd_identifier:name"},
    {"user_mapping_options", 13550, 13552, 13551,
     "authorization_identifier:name foreign_server_catalog:name foreign_server_name:name "
     "option_name:name option_value:varchar"},
    {"user_mappings", 13555, 13557, 13556,
     "authorization_identifier:name foreign_server_catalog:name foreign_server_name:name"},
    {"view_table_usage", 13478, 13480, 13479,
     "view_catalog:name view_schema:name view_name:name table_catalog:name table_schema:name "
     "table_name:name"},
    {"views", 13483, 13485, 13484,
     "table_catalog:name table_schema:name table_name:name view_definition:varchar "
     "check_option:varchar is_updatable:varchar is_insertable_into:varchar "
     "is_trigger_updatable:varchar is_trigger_deletable:varchar "
     "is_trigger_insertable_into:varchar"},
};

}  // namespace

std::span<const CatalogOutline> InformationSchemaViews() { return kStandardOutlines; }

}  // namespace freshet
