// The views of pg_catalog, with PostgreSQL 15's OIDs and columns.
#include "sql/catalog/postgres_catalogs.h"

namespace freshet {
namespace {

constexpr CatalogOutline kViewOutlines[] = {
    {"pg_available_extension_versions", 12085, 12087, 12086,
     "name:name version:text installed:bool superuser:bool trusted:bool relocatable:bool "
     "schema:name requires:name[] comment:text"},
    {"pg_available_extensions", 12081, 12083, 12082,
     "name:name default_version:text installed_version:text comment:text"},
    {"pg_cursors", 12077, 12079, 12078,
     "name:text statement:text is_holdable:bool is_binary:bool is_scrollable:bool "
     "creation_time:timestamptz"},
    {"pg_group", 12010, 12012, 12011, "groname:name grosysid:oid grolist:oid[]"},
    {"pg_indexes", 12043, 12045, 12044,
     "schemaname:name tablename:name indexname:name tablespace:name indexdef:text"},
    {"pg_locks", 12073, 12075, 12074,
     "locktype:text database:oid relation:oid page:int4 tuple:int2 virtualxid:text "
     "transactionid:xid classid:oid objid:oid objsubid:int2 virtualtransaction:text pid:int4 "
     "mode:text granted:bool fastpath:bool waitstart:timestamptz"},
    {"pg_matviews", 12038, 12040, 12039,
     "schemaname:name matviewname:name matviewowner:name tablespace:name hasindexes:bool "
     "ispopulated:bool definition:text"},
    {"pg_policies", 12018, 12020, 12019,
     "schemaname:name tablename:name policyname:name permissive:text roles:name[] cmd:text "
     "qual:text with_check:text"},
    {"pg_prepared_statements", 12095, 12097, 12096,
     "name:text statement:text prepare_time:timestamptz parameter_types:regtype[] from_sql:bool "
     "generic_plans:int8 custom_plans:int8"},
    {"pg_prepared_xacts", 12090, 12092, 12091,
     "transaction:xid gid:text prepared:timestamptz owner:name database:name"},
    {"pg_publication_tables", 12068, 12070, 12069,
     "pubname:name schemaname:name tablename:name attnames:name[] rowfilter:text"},
    {"pg_replication_slots", 12257, 12259, 12258,
     "slot_name:name plugin:name slot_type:text datoid:oid database:name temporary:bool "
     "active:bool active_pid:int4 xmin:xid catalog_xmin:xid restart_lsn:text "
     "confirmed_flush_lsn:text wal_status:text safe_wal_size:int8 two_phase:bool"},
    {"pg_roles", 12000, 12002, 12001,
     "rolname:name rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool "
     "rolcanlogin:bool rolreplication:bool rolconnlimit:int4 rolpassword:text "
     "rolvaliduntil:timestamptz rolbypassrls:bool rolconfig:text[] oid:oid"},
    {"pg_rules", 12023, 12025, 12024,
     "schemaname:name tablename:name rulename:name definition:text"},
    {"pg_seclabels", 12099, 12101, 12100,
     "objoid:oid classoid:oid objsubid:int4 objtype:text objnamespace:oid objname:text "
     "provider:text label:text"},
    {"pg_sequences", 12048, 12050, 12049,
     "schemaname:name sequencename:name sequenceowner:name data_type:regtype start_value:int8 "
     "min_value:int8 max_value:int8 increment_by:int8 cycle:bool cache_size:int8 last_value:int8"},
    {"pg_settings", 12104, 12106, 12105,
     "name:text setting:text unit:text category:text short_desc:text extra_desc:text "
     "context:text vartype:text source:text min_val:text max_val:text enumvals:text[] "
     "boot_val:text reset_val:text sourcefile:text sourceline:int4 pending_restart:bool"},
    {"pg_shadow", 12005, 12007, 12006,
     "usename:name usesysid:oid usecreatedb:bool usesuper:bool userepl:bool usebypassrls:bool "
     "passwd:text valuntil:timestamptz useconfig:text[]"},
    {"pg_stat_activity", 12222, 12224, 12223,
     "datid:oid datname:name pid:int4 leader_pid:int4 usesysid:oid usename:name "
     "application_name:text client_addr:inet client_hostname:text client_port:int4 "
     "backend_start:timestamptz xact_start:timestamptz query_start:timestamptz "
     "state_change:timestamptz wait_event_type:text wait_event:text state:text backend_xid:xid "
     "backend_xmin:xid query_id:int8 query:text backend_type:text"},
    {"pg_stat_all_indexes", 12183, 12185, 12184,
     "relid:oid indexrelid:oid schemaname:name relname:name indexrelname:name idx_scan:int8 "
     "idx_tup_read:int8 idx_tup_fetch:int8"},
    {"pg_stat_all_tables", 12142, 12144, 12143,
     "relid:oid schemaname:name relname:name seq_scan:int8 seq_tup_read:int8 idx_scan:int8 "
     "idx_tup_fetch:int8 n_tup_ins:int8 n_tup_upd:int8 n_tup_del:int8 n_tup_hot_upd:int8 "
     "n_live_tup:int8 n_dead_tup:int8 n_mod_since_analyze:int8 n_ins_since_vacuum:int8 "
     "last_vacuum:timestamptz last_autovacuum:timestamptz last_analyze:timestamptz "
     "last_autoanalyze:timestamptz vacuum_count:int8 autovacuum_count:int8 analyze_count:int8 "
     "autoanalyze_count:int8"},
    {"pg_stat_database", 12266, 12268, 12267,
     "datid:oid datname:name numbackends:int4 xact_commit:int8 xact_rollback:int8 blks_read:int8 "
     "blks_hit:int8 tup_returned:int8 tup_fetched:int8 tup_inserted:int8 tup_updated:int8 "
     "tup_deleted:int8 conflicts:int8 temp_files:int8 temp_bytes:int8 deadlocks:int8 "
     "checksum_failures:int8 checksum_last_failure:timestamptz blk_read_time:float8 "
     "blk_write_time:float8 session_time:float8 active_time:float8 "
     "idle_in_transaction_time:float8 sessions:int8 sessions_abandoned:int8 sessions_fatal:int8 "
     "sessions_killed:int8 stats_reset:timestamptz"},
    {"pg_stat_replication", 12227, 12229, 12228,
     "pid:int4 usesysid:oid usename:name application_name:text client_addr:inet "
     "client_hostname:text client_port:int4 backend_start:timestamptz backend_xmin:xid "
     "state:text sent_lsn:text write_lsn:text flush_lsn:text replay_lsn:text "
     "write_lag:interval flush_lag:interval replay_lag:interval sync_priority:int4 "
     "sync_state:text reply_time:timestamptz"},
    {"pg_stat_ssl", 12249, 12251, 12250,
     "pid:int4 ssl:bool version:text cipher:text bits:int4 client_dn:text client_serial:numeric "
     "issuer_dn:text"},
    {"pg_stat_subscription", 12244, 12246, 12245,
     "subid:oid subname:name pid:int4 relid:oid received_lsn:text "
     "last_msg_send_time:timestamptz last_msg_receipt_time:timestamptz latest_end_lsn:text "
     "latest_end_time:timestamptz"},
    {"pg_stat_user_functions", 12275, 12277, 12276,
     "funcid:oid schemaname:name funcname:name calls:int8 total_time:float8 self_time:float8"},
    {"pg_stat_user_indexes", 12192, 12194, 12193,
     "relid:oid indexrelid:oid schemaname:name relname:name indexrelname:name idx_scan:int8 "
     "idx_tup_read:int8 idx_tup_fetch:int8"},
    {"pg_stat_user_tables", 12161, 12163, 12162,
     "relid:oid schemaname:name relname:name seq_scan:int8 seq_tup_read:int8 idx_scan:int8 "
     "idx_tup_fetch:int8 n_tup_ins:int8 n_tup_upd:int8 n_tup_del:int8 n_tup_hot_upd:int8 "
     "n_live_tup:int8 n_dead_tup:int8 n_mod_since_analyze:int8 n_ins_since_vacuum:int8 "
     "last_vacuum:timestamptz last_autovacuum:timestamptz last_analyze:timestamptz "
     "last_autoanalyze:timestamptz vacuum_count:int8 autovacuum_count:int8 analyze_count:int8 "
     "autoanalyze_count:int8"},
    {"pg_stat_wal_receiver", 12236, 12238, 12237,
     "pid:int4 status:text receive_start_lsn:text receive_start_tli:int4 written_lsn:text "
     "flushed_lsn:text received_tli:int4 last_msg_send_time:timestamptz "
     "last_msg_receipt_time:timestamptz latest_end_lsn:text latest_end_time:timestamptz "
     "slot_name:text sender_host:text sender_port:int4 conninfo:text"},
    {"pg_statio_all_indexes", 12196, 12198, 12197,
     "relid:oid indexrelid:oid schemaname:name relname:name indexrelname:name idx_blks_read:int8 "
     "idx_blks_hit:int8"},
    {"pg_statio_all_tables", 12170, 12172, 12171,
     "relid:oid schemaname:name relname:name heap_blks_read:int8 heap_blks_hit:int8 "
     "idx_blks_read:int8 idx_blks_hit:int8 toast_blks_read:int8 toast_blks_hit:int8 "
     "tidx_blks_read:int8 tidx_blks_hit:int8"},
    {"pg_statio_user_indexes", 12205, 12207, 12206,
     "relid:oid indexrelid:oid schemaname:name relname:name indexrelname:name idx_blks_read:int8 "
     "idx_blks_hit:int8"},
    {"pg_statio_user_tables", 12179, 12181, 12180,
     "relid:oid schemaname:name relname:name heap_blks_read:int8 heap_blks_hit:int8 "
     "idx_blks_read:int8 idx_blks_hit:int8 toast_blks_read:int8 toast_blks_hit:int8 "
     "tidx_blks_read:int8 tidx_blks_hit:int8"},
    {"pg_stats", 12053, 12055, 12054,
     "schemaname:name tablename:name attname:name inherited:bool null_frac:float4 avg_width:int4 "
     "n_distinct:float4 most_common_vals:text most_common_freqs:float4[] "
     "histogram_bounds:text correlation:float4 most_common_elems:text "
     "most_common_elem_freqs:float4[] elem_count_histogram:float4[]"},
    {"pg_tables", 12033, 12035, 12034,
     "schemaname:name tablename:name tableowner:name tablespace:name hasindexes:bool "
     "hasrules:bool hastriggers:bool rowsecurity:bool"},
    {"pg_timezone_names", 12126, 12128, 12127,
     "name:text abbrev:text utc_offset:interval is_dst:bool"},
    {"pg_user", 12014, 12016, 12015,
     "usename:name usesysid:oid usecreatedb:bool usesuper:bool userepl:bool usebypassrls:bool "
     "passwd:text valuntil:timestamptz useconfig:text[]"},
    {"pg_user_mappings", 12327, 12329, 12328,
     "umid:oid srvid:oid srvname:name umuser:oid usename:name umoptions:text[]"},
    {"pg_views", 12028, 12030, 12029,
     "schemaname:name viewname:name viewowner:name definition:text"},
};

}  // namespace

std::span<const CatalogOutline> PgCatalogViews() { return kViewOutlines; }

}  // namespace freshet
