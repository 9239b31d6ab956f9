# Prometheus rules for the /metrics of `flamelog serve`, scraped as the job `flamelog`.
groups:
  - name: flamelog
    rules:
      - alert: FlamelogRecorderSilent
        expr: time() - flamelog_last_drain_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is not being profiled"
          description: Its recorder has stopped, or cannot write. See its log, and `flamelog doctor`.

      - alert: FlamelogMetricsMissing
        expr: up{job="flamelog"} == 0 or absent(up{job="flamelog"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "No metrics come from {{ or $labels.instance `any host` }}"
          description: A silent recorder would go unnoticed. Check `flamelog serve` and its token.

      - alert: FlamelogLosingSamples
        expr: flamelog_window_lost_samples / ignoring (cause) group_left flamelog_window_samples > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} loses {{ $value | humanizePercentage }} of its samples"
          description: "The cause is {{ $labels.cause }}. docs/recording.md has its remedy."

      - alert: FlamelogFinding
        expr: flamelog_finding{cause!~"new-work|more-load|less-work|jit-compilation"} >= 30
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.cause }} in {{ or $labels.service `no one service` }} on {{ $labels.instance }}"
          description: It has lasted {{ $value | humanizeDuration }}. Run `flamelog explain --since 30m` there.

      - alert: FlamelogServiceThrottled
        expr: flamelog_service_throttled_threads{service!=""} > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} keeps reaching its CPU limit"
          description: "`flamelog stat --by cgroup` shows the limit, and `flamelog report` what it ran."

      - alert: FlamelogHostSaturated
        expr: flamelog_saturated == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has more work than CPUs"
          description: "`flamelog timeline --by service` shows what fills them."
