"""The incidents that no change to `explain` has been steered by. Move one out once a change is."""

from faults import (
    SECONDS,
    Incident,
    freeze,
    hold_journal,
    job,
    long_query,
    lowered_quota,
    mode,
    setting,
    sql,
)

MANY_ORDERS = "orders o, generate_series(1, 9999) n"
HELD_OUT = {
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
    "a frozen nginx": Incident("web", freeze("web"), "service-stopped"),
    "a frozen JVM": Incident("orders", freeze("orders"), "service-stopped"),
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
}
