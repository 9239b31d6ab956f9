"""The incidents whose answers were seen while `explain` was designed."""

from faults import (
    MANY_ORDERS,
    SECONDS,
    Incident,
    between,
    crash_shop,
    fetch,
    freeze,
    hold_journal,
    in_child_of_redis,
    job,
    long_query,
    lowered_quota,
    mode,
    repeated_sql,
    setting,
    sql,
)
from held_out import HELD_OUT

SEEN = {
    "a dropped index": Incident(
        "db",
        sql("DROP INDEX by_id", "CREATE INDEX by_id ON orders (id)"),
        function="ExecScan|SeqScan|heap_getnext|ExecInterpExpr",
    ),
    "a row lock": Incident(
        "db", long_query("SELECT FROM stock FOR UPDATE; SELECT pg_sleep(99)"), "lock-waits"
    ),
    "a runaway report": Incident(
        "db",
        long_query("SELECT count(*) FROM orders a, orders b WHERE md5(a.note) < b.note"),
        function="md5|MD5|Nest|ExecAgg|ExecInterpExpr",
        also="storage-waits",
    ),
    "a one-off BGSAVE": Incident(
        "cache", in_child_of_redis("bgsave", "bgsave"), function="rdbSave|lzf", also="storage-waits"
    ),
    "KEYS in a loop": Incident(
        "cache",
        job("exec redis-cli -p $CACHE -r -1 keys '*x*'"),
        function="keysCommand|dictNext|stringmatch",
    ),
    "a dead service": Incident(
        "feed",
        between(lambda node: node.stop("feed"), lambda node: node.start_feed()),
        "service-stopped",
        event="restart",
    ),
    "a deploy with a bad regex": Incident(
        "shop",
        between(lambda node: node.start_shop(2), lambda node: node.start_shop(1)),
        function="validate_email",
        also="interpreter-waits",
        event="restart",
    ),
    "a lock convoy in Python": Incident("shop", mode("shop", "convoy"), "lock-waits"),
    "a full Java heap": Incident(
        "orders", mode("orders", "leak"), "garbage-collection", also="interpreter-waits"
    ),
    "a monitor convoy in Java": Incident("orders", mode("orders", "convoy"), "lock-waits"),
    "a blocking hash in Node": Incident(
        "feed", mode("feed", "hash"), function="hashPassword|pbkdf2"
    ),
    "gzip of large answers": Incident(
        "web", fetch("large.bin", 2), function="deflate|gzip", also="more-load"
    ),
    "a lowered quota": lowered_quota("shop"),
    "a probe that forks": Incident(
        "probe", job("while :; do /bin/true; done", "probe"), "fork-storm"
    ),
    "an mmap storm": Incident(
        "shop",
        mode("shop", "mmap"),
        "page-fault-storm",
        "make_thumbnails",
        also="interpreter-waits",
    ),
    "a noisy neighbour": Incident(
        "backup", job("exec xz -T 3 </dev/urandom", "backup"), "new-work"
    ),
    "a frozen Redis": Incident("cache", freeze("cache"), "service-frozen"),
    "a storm of connections": Incident(
        "db",
        job("echo 'SELECT 1' >one.sql; exec pgbench -n -C -c 2 -T 99 -f one.sql"),
        "fork-storm",
        "InitPostgres|Backend|fork",
        also="page-fault-storm",
    ),
    "a slow Lua script": Incident(
        "cache",
        job("exec redis-cli -p $CACHE -r -1 eval 'local s = 0 for i = 1, 3e7 do s = s + i end' 0"),
        function="lua|eval|script",
    ),
    "a surge of traffic": Incident("web", fetch("page.bin", 8), "more-load"),
    "a full heap in Node": Incident("feed", mode("feed", "leak"), "garbage-collection"),
    "quadratic strings in Java": Incident(
        "orders",
        mode("orders", "invoice"),
        function="renderInvoice",
        also="garbage-collection interpreter-waits",
    ),
    "an fsync for each line": Incident(
        "shop",
        mode("shop", "audit"),
        "storage-waits",
        "write_audit",
        also="interpreter-waits system-call-storm",
    ),
    "a costly report in Python": Incident(
        "shop", mode("shop", "report"), function="build_report", also="interpreter-waits"
    ),
    "a Redis that sleeps": Incident(
        "cache",
        lambda node: node.run(f"redis-cli -p $CACHE debug sleep {SECONDS}"),
        "service-stopped service-stalled",
        "debugCommand",
    ),
    "a storm of TLS handshakes": Incident(
        "web",
        job("exec openssl s_time -connect 127.0.0.1:$TLS -new -time 99"),
        function="SSL_|ssl|RSA|BN_|EVP_",
    ),
    "a thread for each message in Java": Incident(
        "orders",
        mode("orders", "notify"),
        "fork-storm",
        "notifyCustomers|Thread|thread",
        also="page-fault-storm futex-contention system-call-storm peer-waits",
    ),
    "a deep copy for each request": Incident(
        "shop", mode("shop", "copy"), function="copy_catalogue|deepcopy", also="interpreter-waits"
    ),
    "a slow bank": Incident("shop", mode("shop", "charge"), "peer-waits"),
    "a sort that spills": Incident(
        "db",
        long_query(
            "SET work_mem = 64; SELECT note || n FROM orders, generate_series(1, 99) n "
            "ORDER BY 1 OFFSET 99000000"
        ),
        function="tuplesort|ExecSort|qsort|strcoll|varstr|ExecNest",
        also="storage-waits",
    ),
    "a migration that locks a table": Incident(
        "db", long_query("LOCK TABLE orders; SELECT pg_sleep(99)"), "lock-waits"
    ),
    "a costly sort in Redis": Incident(
        "cache",
        job("exec redis-benchmark -p $CACHE -c 2 -l sort queue alpha limit 0 1"),
        "more-load",
        "sortCommand|sortCompare|pqsort|strcoll",
    ),
    "exceptions from deep in Java": Incident(
        "orders",
        mode("orders", "reject"),
        function="rejectOrder|[fF]ill_?[iI]n_?[sS]tack",
        also="garbage-collection interpreter-waits",
    ),
    "a thread that polls in Java": Incident(
        "orders", mode("orders", "poll"), function="pollQueue", also="user-spinlock"
    ),
    "a lowered quota for Java": lowered_quota("orders"),
    "a regex that backtracks in Node": Incident("feed", mode("feed", "tags"), function="parseTags"),
    "a snapshot for each request in Node": Incident(
        "feed", mode("feed", "snapshot"), function="snapshotState", also="garbage-collection"
    ),
    "a subprocess for each request": Incident(
        "shop",
        mode("shop", "convert"),
        "fork-storm",
        "convert_images",
        also="interpreter-waits page-fault-storm",
    ),
    "debug logging left on": Incident(
        "shop",
        mode("shop", "debug"),
        function="log_items",
        also="interpreter-waits lock-waits system-call-storm futex-contention",
    ),
    "an index that takes long to build": Incident(
        "db",
        long_query("CREATE INDEX ON orders (md5(repeat(note, 4000)))"),
        function="DefineIndex|index_build|btbuild|FormIndexDatum|md5|MD5",
    ),
    "a procedure that never ends": Incident(
        "db", long_query("DO 'BEGIN LOOP PERFORM 1; END LOOP; END'"), function="plpgsql|DoStmt|SPI"
    ),
    "a large export": Incident(
        "db",
        long_query("COPY (SELECT * FROM orders, generate_series(1, 9999)) TO '/dev/null'"),
        function="Copy",
        also="storage-waits",
    ),
    "a frozen database": Incident("db", freeze("db"), "service-frozen"),
    "a search through a long list": Incident(
        "cache",
        job("exec redis-benchmark -p $CACHE -c 2 -l lpos queue nothing"),
        function="lposCommand|listType|quicklist",
    ),
    "a rewrite of Redis's log": Incident(
        "cache",
        in_child_of_redis("bgrewriteaof", "aof_rewrite"),
        function="rewriteAppendOnly|rdbSave|lzf",
        also="storage-waits",
    ),
    "a dead nginx": Incident(
        "web",
        between(lambda node: node.stop("web"), lambda node: node.start_web()),
        "service-stopped",
        event="restart",
    ),
    "a deadlock in Java": Incident("orders", mode("orders", "deadlock"), "lock-waits"),
    "a collection for each request in Java": Incident(
        "orders", mode("orders", "collect"), "garbage-collection", also="interpreter-waits"
    ),
    "a regex compiled at each use in Java": Incident(
        "orders", mode("orders", "codes"), function="matchProductCodes|Pattern"
    ),
    "compression on Node's main thread": Incident(
        "feed", mode("feed", "compress"), function="compressFeed|[bB]rotli"
    ),
    "a retry with no pause in Node": Incident(
        "feed",
        mode("feed", "retry"),
        function="retryAtOnce|Immediate|uv__run_check",
        also="system-call-storm",
    ),
    "a lowered quota for Node": lowered_quota("feed"),
    "a crash loop": Incident(
        "shop",
        between(crash_shop, lambda node: node.start_shop()),
        "fork-storm",
        "<module>|import|_find_and_load|pymain|Py_(Initialize|RunMain|BytesMain)",
        also="page-fault-storm",
        event="restart",
    ),
    "a scan of every file": Incident(
        "indexer",
        job("while :; do find /usr -size +1G; done", "indexer"),
        "new-work system-call-storm",
        also="storage-waits",
    ),
    "an nginx that reloads all the time": Incident(
        "web",
        job("while sleep 0.03; do kill -HUP $(<nginx.pid); done"),
        "fork-storm",
        "ngx_init_cycle|ngx_start_worker|ngx_spawn|ngx_master|ngx_conf|ssl|SSL|PEM",
        also="page-fault-storm system-call-storm",
    ),
    "a slow bank for Java": Incident("orders", mode("orders", "credit"), "peer-waits"),
    "a pool that runs dry in Java": Incident(
        "orders", mode("orders", "pool"), "peer-waits lock-waits"
    ),
    "a child process for each request in Node": Incident(
        "feed",
        mode("feed", "hook"),
        "fork-storm",
        "runHook|[sS]pawn",
        also="page-fault-storm system-call-storm",
    ),
    "a formatter for each date in Node": Incident(
        "feed",
        mode("feed", "dates"),
        function="formatDates|DateTimeFormat|icu",
        also="garbage-collection page-fault-storm",
    ),
    "a pipe that nobody reads": Incident("shop", mode("shop", "clog"), "peer-waits"),
    "a regex on every row": Incident(
        "db",
        long_query(f"SELECT count(*) FROM {MANY_ORDERS} WHERE note || n ~ '(.*a.*){{6}}z'"),
        function="regex|RE_|ExecInterpExpr",
    ),
    "a recursive query without end": Incident(
        "db",
        long_query(
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"
        ),
        function="ExecScan|Recursive|CteScan|tuplestore|ExecAgg",
        also="storage-waits",
    ),
    "JSON for every row": Incident(
        "db",
        long_query(f"SELECT count(jsonb_build_array(o, n)::text) FROM {MANY_ORDERS}"),
        function="[jJ]son|ExecInterpExpr",
    ),
    "a bulk load": Incident(
        "db",
        long_query("CREATE TEMP TABLE copy AS SELECT generate_series(1, 2000000000) n"),
        function="CreateTableAs|heap_insert|intorel|RelationGetBuffer",
        also="storage-waits system-call-storm",
    ),
    "a costly constraint": Incident(
        "db",
        sql(
            "ALTER TABLE stock ADD CONSTRAINT slow CHECK (length(repeat(count::text, 200000)) > 0)",
            "ALTER TABLE stock DROP CONSTRAINT slow",
        ),
        "lock-waits",
        "ExecConstraints|ExecCheck|repeat|textlen|text_length|mbstrlen|mblen",
        also="page-fault-storm",
    ),
    "a lowered quota for the database": lowered_quota("db"),
    "a setting that compiles each query": Incident(
        "db",
        setting("jit_above_cost", 0),
        "jit-compilation",
        "llvm|LLVM|jit",
        also="lock-waits page-fault-storm",
    ),
    "a flood of writes to Redis": Incident(
        "cache",
        job("exec redis-benchmark -p $CACHE -c 4 -P 200 -r 100000 -l -t set"),
        function="setCommand|setGeneric|setKey|dict|processCommand|processInput|readQuery|call",
    ),
    "bits counted in a huge string": Incident(
        "cache",
        job(
            "redis-cli -p $CACHE setrange visits 30000000 x; "
            "exec redis-cli -p $CACHE -r -1 bitcount visits"
        ),
        function="bitcount|[pP]opcount",
    ),
    "a Redis that pauses its clients": Incident(
        "cache",
        lambda node: node.run(f"redis-cli -p $CACHE client pause {SECONDS}000; sleep {SECONDS}"),
        "service-stopped less-work",
    ),
    "a frozen nginx": Incident("web", freeze("web"), "service-frozen"),
    "a frozen JVM": Incident("orders", freeze("orders"), "service-frozen"),
    "a new key for each order in Java": Incident(
        "orders", mode("orders", "sign"), function="signOrder|BigInteger"
    ),
    "a search through a list in Java": Incident(
        "orders", mode("orders", "search"), function="findDuplicates|ArrayList"
    ),
    "thread dumps for each request in Java": Incident(
        "orders",
        mode("orders", "trace"),
        "safepoints interpreter-waits",
        "traceThreads|getAllStackTraces|dumpThreads|ThreadDump|dump_stack",
        also="futex-contention system-call-storm",
    ),
    "files read for each request in Node": Incident(
        "feed",
        mode("feed", "templates"),
        function="loadTemplates|readFile",
        also="system-call-storm page-fault-storm garbage-collection",
    ),
    "a file that another program has locked": Incident("shop", hold_journal, "lock-waits"),
    "a collection for each request in Python": Incident(
        "shop",
        mode("shop", "collect"),
        "garbage-collection",
        "free_memory",
        also="interpreter-waits",
    ),
    "a busy wait in Python": Incident(
        "shop",
        mode("shop", "poll"),
        function="await_payment",
        also="system-call-storm interpreter-waits futex-contention",
    ),
    "a build on the host": Incident(
        "builder",
        job("while :; do javac -d built $SOURCES/Orders.java; done", "builder"),
        "new-work jit-compilation",
        also="page-fault-storm",
    ),
    "a job that churns memory": Incident(
        "importer",
        job("exec python3 -c 'while True: bytearray(b\"x\" * 200_000_000)'", "importer"),
        "new-work page-fault-storm huge-page-faults",
    ),
    "statistics gathered in a loop": Incident(
        "db", repeated_sql("ANALYZE orders"), function="analyze_rel|ExecVacuum|vacuum"
    ),
    "a worker for each image in Node": Incident(
        "feed",
        mode("feed", "resize"),
        "fork-storm",
        "resizeImage|[wW]orker",
        also="page-fault-storm jit-compilation",
    ),
}
INCIDENTS = SEEN | HELD_OUT
