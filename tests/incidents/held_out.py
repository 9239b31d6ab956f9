"""The incidents that no change to `explain` has been steered by. Move one out once a change is."""

from faults import (
    MANY_ORDERS,
    Incident,
    between,
    job,
    long_query,
    lowered_quota,
    mode,
    repeated_fetch,
    repeated_in_redis,
    repeated_sql,
    setting,
    sql,
)

JOINS = " ".join(f"JOIN orders t{number} USING (id)" for number in range(9))
AUDIT = """CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN PERFORM count(DISTINCT id) FROM orders WHERE id < 60000; RETURN NEW; END $$;
    CREATE TRIGGER audit BEFORE UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION audit()"""


def signal_worker(name):
    return lambda node: node.run(f"pkill -{name} -P $(<nginx.pid)")


HELD_OUT = {
    "errors caught in a procedure's loop": Incident(
        "db",
        long_query(
            "DO 'BEGIN LOOP BEGIN PERFORM 1 / 0; EXCEPTION WHEN others THEN END; END LOOP; END'"
        ),
        function="plpgsql|DoStmt|SPI|SubTransaction",
    ),
    "a text search with no index": Incident(
        "db",
        long_query(f"SELECT count(*) FROM {MANY_ORDERS} WHERE to_tsvector(note || n) @@ 'sale'"),
        function="to_tsvector|parsetext",
    ),
    "interest to a thousand places": Incident(
        "db",
        long_query(f"SELECT sum(power((n + id)::numeric(999, 900), 0.37)) FROM {MANY_ORDERS}"),
        function="numeric_power",
    ),
    "a join that takes long to plan": Incident(
        "db",
        repeated_sql(f"EXPLAIN SELECT FROM orders {JOINS}"),
        function="planner|make_one_rel|join_search|make_join_rel|add_paths_to_joinrel",
        also="page-fault-storm",
    ),
    "a slow trigger": Incident(
        "db",
        sql(AUDIT, "DROP FUNCTION audit CASCADE"),
        "lock-waits",
        "Trigger|plpgsql|SPI",
        also="page-fault-storm",
    ),
    "commits that wait for a missing standby": Incident(
        "db",
        setting("synchronous_standby_names", "spare"),
        "lock-waits peer-waits service-stalled",
        "SyncRep",
    ),
    "a temporary table for each request": Incident(
        "db",
        repeated_sql("CREATE TEMP TABLE cart (item text PRIMARY KEY); DROP TABLE cart"),
        function="ProcessUtility|DefineRelation|DefineIndex|heap_create|index_create|Deletion",
        also="system-call-storm storage-waits",
    ),
    "a grouping that spills": Incident(
        "db",
        long_query(
            "SET work_mem = 64; SET enable_sort = off; "
            f"SELECT count(*) FROM (SELECT FROM {MANY_ORDERS} GROUP BY id + n, note) groups"
        ),
        function="Hash|Agg|LogicalTape|BufFile",
        also="storage-waits system-call-storm",
    ),
    "a client that reads a whole list": Incident(
        "cache", repeated_in_redis("lrange queue 0 -1"), function="lrangeCommand|addListRangeReply"
    ),
    "a union of large sets": Incident(
        "cache",
        repeated_in_redis(
            "sunionstore all red blue",
            "redis-cli -p $CACHE sadd red $(seq 9000); redis-cli -p $CACHE sadd blue $(seq 6000)",
        ),
        function="sunion",
    ),
    "long strings compared in Redis": Incident(
        "cache",
        repeated_in_redis(
            "lcs old new len", 'redis-cli -p $CACHE mset old "$(seq 400)" new "$(seq 9 409)"'
        ),
        function="lcsCommand",
        also="page-fault-storm",
    ),
    "a connection to Redis for each command": Incident(
        "cache",
        repeated_in_redis("-k 0 ping"),
        "system-call-storm",
        "[aA]ccept|freeClient|createClient",
        also="softirq-storm",
    ),
    "a search of the whole map": Incident(
        "cache",
        repeated_in_redis(
            "geosearch shops fromlonlat 0 0 byradius 9000 km asc count 5",
            "redis-cli -p $CACHE geoadd shops $(seq 6000 | sed 's/.*/1.& 2.& &/')",
        ),
        function="georadius|geosearch|membersOf|geoGetPoints",
    ),
    "a lowered quota for Redis": lowered_quota("cache"),
    "a password checked for each file": Incident(
        "web",
        repeated_fetch("private/", "-H 'Authorization: Basic YTpi'"),
        function="crypt|auth_basic|access_phase",
    ),
    "a listing of a large folder": Incident(
        "web",
        repeated_fetch("files/"),
        "system-call-storm",
        "autoindex|ngx_read_dir|ngx_de_info|ngx_sort|ngx_qsort",
    ),
    "a location whose regex backtracks": Incident(
        "web", repeated_fetch(f"tags/{'a' * 18}!"), function="regex|pcre|find_config_phase"
    ),
    "a lowered quota for nginx": lowered_quota("web"),
    "a stopped worker of nginx": Incident(
        "web", between(signal_worker("STOP"), signal_worker("CONT")), "service-frozen"
    ),
    "a format for each line in Java": Incident(
        "orders", mode("orders", "receipt"), function="formatReceipt", also="garbage-collection"
    ),
    "a password hash in Java": Incident(
        "orders", mode("orders", "login"), function="checkPassword"
    ),
    "a writer that keeps readers out in Java": Incident(
        "orders", mode("orders", "prices"), "lock-waits"
    ),
    "a notice that never comes in Java": Incident(
        "orders", mode("orders", "courier"), function="awaitCourier", also="service-stalled"
    ),
    "a flush to disk for each line in Java": Incident(
        "orders",
        mode("orders", "flush"),
        "storage-waits",
        "saveReceipt",
        also="system-call-storm kernel-lock-waits",
    ),
    "a loop that yields in Java": Incident(
        "orders", mode("orders", "yield"), function="awaitTurn", also="system-call-storm"
    ),
    "a process for each label in Java": Incident(
        "orders",
        mode("orders", "label"),
        "fork-storm",
        "printLabels",
        also="page-fault-storm system-call-storm",
    ),
    "a recursion without end in Java": Incident(
        "orders", mode("orders", "cycle"), function="walkCategories|findCategory"
    ),
    "a sort by locale in Node": Incident(
        "feed", mode("feed", "titles"), function="sortTitles|compareTitles"
    ),
    "a flush to disk on Node's main thread": Incident(
        "feed", mode("feed", "draft"), "storage-waits", "saveDraft", also="system-call-storm"
    ),
    "a trace for each warning in Node": Incident(
        "feed", mode("feed", "warn"), function="reportWarnings", also="garbage-collection"
    ),
    "a new context for each widget in Node": Incident(
        "feed",
        mode("feed", "widget"),
        "garbage-collection",
        "renderWidgets",
        also="page-fault-storm",
    ),
    "a long chain of promises in Node": Incident(
        "feed", mode("feed", "chain"), function="drainQueue|Microtask", also="garbage-collection"
    ),
    "a query with no index in SQLite": Incident(
        "shop",
        mode("shop", "lookup"),
        function="find_customer",
        also="interpreter-waits lock-waits",
    ),
    "a list used as a queue": Incident(
        "shop", mode("shop", "queue"), function="drain_orders", also="interpreter-waits"
    ),
    "a slow child process": Incident(
        "shop", mode("shop", "pdf"), function="render_pdf", also="service-stalled"
    ),
    "one session for all requests": Incident(
        "shop",
        mode("shop", "session"),
        "lock-waits peer-waits",
        "borrow_session",
        also="service-stalled",
    ),
    "a dead Python server": Incident(
        "shop",
        between(lambda node: node.stop("shop"), lambda node: node.start_shop()),
        "service-stopped",
        event="restart",
    ),
    "an update that unpacks many files": Incident(
        "updater",
        job("mkdir -p new; while :; do tar c -C /usr include | tar x -C new; done", "updater"),
        "new-work system-call-storm storage-waits",
        also="peer-waits kernel-waits",
    ),
    "a search through all logs": Incident(
        "searcher",
        job("while :; do grep -rEic '(\\w+) \\1' /usr/include; done", "searcher"),
        "new-work user-hotspot",
    ),
    "a miner": Incident(
        "miner", job("exec openssl speed -multi 2 sha512 2>&1", "miner"), "new-work user-hotspot"
    ),
}
