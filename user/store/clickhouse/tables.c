#include "store/clickhouse/tables.h"

#include "base/clock.h"

/* clang-format off */
#define ID(name) { name, "UInt64" }
#define TEXT(name) { name, "String" }
#define OF_UPLOAD { "start", "DateTime" }, { "seconds", "UInt32" }, ID("recorder"), ID("copy")
#define OF_MONTH { "month", "UInt32" }, ID("id")
#define BY_DAY "MergeTree", "PARTITION BY intDiv(toUInt32(start), 86400) "
#define BY_HOUR_RECEIVED "MergeTree", "PARTITION BY intDiv(toUInt32(received), 3600) "
/* IDs are looked up a few at a time, so their granules are small. */
#define DICTIONARY \
	"ReplacingMergeTree", "PARTITION BY month ORDER BY id SETTINGS index_granularity = 256"

static const struct fleet_column parts[] = {
	OF_UPLOAD, ID("id"), TEXT("host"), { "files", "UInt32" }, { "hits", "UInt64" },
	{ "points", "UInt64" }, { "has_notes", "UInt8" }, { "spans", "Array(UInt64)" },
	TEXT("summary"), {},
};

static const struct fleet_column samples[] = {
	OF_UPLOAD, { "outlined", "UInt8" }, { "time", "UInt64" },
	ID("comm"), ID("outline"), { "work", "UInt8" }, ID("leaf"), ID("stack"), ID("origin"),
	{ "marked", "UInt8" }, { "pid", "UInt32" }, { "tid", "UInt32" }, { "cpu", "UInt32" },
	ID("source"), { "line", "UInt32" }, { "address", "UInt64" },
	{ "mixed", "UInt8" }, { "hits", "UInt64" }, { "weight", "UInt64" },
	{ "counters", "Array(UInt64)" }, {},
};

static const struct fleet_column vitals[] = {
	OF_UPLOAD, { "outlined", "UInt8" }, TEXT("name"), TEXT("subject"), { "kind", "UInt8" },
	{ "since", "UInt32" }, { "until", "UInt32" }, { "value", "UInt64" }, TEXT("text"), {},
};

static const struct fleet_column stacks[] = { OF_MONTH, ID("comm"), { "frames", "Array(UInt64)" }, {} };

static const struct fleet_column names[] = { OF_MONTH, TEXT("text"), TEXT("path"), TEXT("build_id"), {} };

/* From `unit` on, these are in the order of enum identity_field. */
static const struct fleet_column origins[] = {
	OF_MONTH, TEXT("cgroup"), TEXT("path"), TEXT("build_id"),
	TEXT("unit"), TEXT("namespace"), TEXT("workload"), TEXT("pod"), TEXT("pod_uid"),
	TEXT("container"), TEXT("container_id"), TEXT("runtime"), TEXT("vm"), TEXT("vm_id"), {},
};

static const struct fleet_column settings[] = {
	TEXT("name"), { "revision", "UInt64" }, { "value", "UInt64" }, {},
};

static const struct fleet_column pools[] = {
	OF_UPLOAD, { "members", "Array(UInt64)" }, {},
};

static const struct fleet_column taken[] = { { "received", "DateTime" }, ID("ticket"), {} };

static const struct fleet_column inbox[] = {
	ID("ticket"), ID("recorder"), { "start", "DateTime" }, { "format", "UInt32" },
	{ "size", "UInt32" }, { "position", "UInt32" }, TEXT("piece"), {},
};
/* clang-format on */

const struct fleet_table fleet_tables[TABLE_COUNT] = {
	{ "parts", parts,
	  BY_DAY "ORDER BY (seconds, recorder, start) SETTINGS index_granularity = 1024",
	  "recorder" },
	{ "samples", samples,
	  BY_DAY "ORDER BY (outlined, seconds, start, copy, comm, outline, leaf, stack)",
	  "recorder" },
	{ "vitals", vitals, BY_DAY "ORDER BY (outlined, seconds, start, name, copy, subject)",
	  "recorder" },
	{ "stacks", stacks, DICTIONARY, "id" },
	{ "names", names, DICTIONARY, "id" },
	{ "origins", origins, DICTIONARY, "id" },
	{ "settings", settings, "ReplacingMergeTree", "ORDER BY name", "revision",
	  .version = "revision" },
	{ "pools", pools, BY_DAY "ORDER BY (seconds, start) SETTINGS index_granularity = 64",
	  "recorder" },
	{ "taken", taken, BY_HOUR_RECEIVED "ORDER BY received", "ticket" },
	{ "inbox", inbox,
	  BY_HOUR_RECEIVED "ORDER BY (received, ticket, position) SETTINGS index_granularity = 128",
	  "recorder", .server_column = "received DateTime DEFAULT now()" },
};

const int64_t upload_lengths[UPLOAD_LEVELS] = { MINUTE, 10 * MINUTE, HOUR, DAY };

uint32_t month_of(int64_t time)
{
	return strtoul(utc_text(time, "%Y%m").text, NULL, 10);
}
