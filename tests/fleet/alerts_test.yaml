rule_files: [../../deploy/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a recorder that stops at minute 10, beside one that goes on
    interval: 1m
    input_series:
      - { series: 'flamelog_last_drain_timestamp_seconds{instance="a"}', values: 0+60x10 600x30 }
      - { series: 'flamelog_last_drain_timestamp_seconds{instance="b"}', values: 0+60x40 }
    alert_rule_test:
      - { eval_time: 18m, alertname: FlamelogRecorderSilent }
      - eval_time: 22m
        alertname: FlamelogRecorderSilent
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: a is not being profiled
              description: Its recorder has stopped, or cannot write. See its log, and `flamelog doctor`.

  - name: steady losses, beside a few, a short burst and an idle host
    interval: 1m
    input_series:
      - { series: 'flamelog_window_samples{instance="a"}', values: 1000x20 }
      - { series: 'flamelog_window_lost_samples{instance="a",cause="map_full"}', values: 50x20 }
      - { series: 'flamelog_window_lost_samples{instance="a",cause="ring_full"}', values: 5x20 }
      - { series: 'flamelog_window_lost_samples{instance="a",cause="nested"}', values: 0x10 500x3 0x6 }
      - { series: 'flamelog_window_samples{instance="b"}', values: 0x20 }
      - { series: 'flamelog_window_lost_samples{instance="b",cause="map_full"}', values: 0x20 }
    alert_rule_test:
      - eval_time: 14m
        alertname: FlamelogLosingSamples
        exp_alerts:
          - exp_labels: { instance: a, cause: map_full, severity: warning }
            exp_annotations:
              summary: a loses 5% of its samples
              description: The cause is map_full. docs/recording.md has its remedy.

  - name: a server that stops answering
    interval: 1m
    input_series:
      - { series: 'up{job="flamelog",instance="a"}', values: 1x4 0x20 }
      - { series: 'up{job="flamelog",instance="b"}', values: 1x24 }
    alert_rule_test:
      - { eval_time: 10m, alertname: FlamelogMetricsMissing }
      - eval_time: 16m
        alertname: FlamelogMetricsMissing
        exp_alerts:
          - exp_labels: { job: flamelog, instance: a, severity: warning }
            exp_annotations:
              summary: No metrics come from a
              description: A silent recorder would go unnoticed. Check `flamelog serve` and its token.

  - name: a job that was never set up
    interval: 1m
    alert_rule_test:
      - eval_time: 11m
        alertname: FlamelogMetricsMissing
        exp_alerts:
          - exp_labels: { job: flamelog, severity: warning }
            exp_annotations:
              summary: No metrics come from any host
              description: A silent recorder would go unnoticed. Check `flamelog serve` and its token.

  - name: a finding that lasts, a brief one, and a new job
    interval: 15s
    input_series:
      - { series: 'flamelog_finding{instance="a",cause="lock-waits",service="db.service"}', values: 10+15x8 }
      - { series: 'flamelog_finding{instance="a",cause="fork-storm",service="probe"}', values: 10x8 }
      - { series: 'flamelog_finding{instance="a",cause="new-work",service="backup"}', values: 10+15x8 }
    alert_rule_test:
      - { eval_time: 15s, alertname: FlamelogFinding }
      - eval_time: 1m
        alertname: FlamelogFinding
        exp_alerts:
          - exp_labels: { instance: a, cause: lock-waits, service: db.service, severity: warning }
            exp_annotations:
              summary: lock-waits in db.service on a
              description: It has lasted 1m 10s. Run `flamelog explain --since 30m` there.

  - name: throttling and saturation that do not stop
    interval: 1m
    input_series:
      - { series: 'flamelog_service_throttled_threads{instance="a",service="cart"}', values: 2x20 }
      - { series: 'flamelog_service_throttled_threads{instance="a",service="web"}', values: 0.1x20 }
      - { series: 'flamelog_saturated{instance="a"}', values: 1x20 }
    alert_rule_test:
      - { eval_time: 10m, alertname: FlamelogHostSaturated }
      - eval_time: 16m
        alertname: FlamelogServiceThrottled
        exp_alerts:
          - exp_labels: { instance: a, service: cart, severity: warning }
            exp_annotations:
              summary: cart on a keeps reaching its CPU limit
              description: "`flamelog stat --by cgroup` shows the limit, and `flamelog report` what it ran."
      - eval_time: 16m
        alertname: FlamelogHostSaturated
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: a has more work than CPUs
              description: "`flamelog timeline --by service` shows what fills them."
