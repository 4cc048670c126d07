# Run by `promtool test rules`. The clock starts at 0, and a series has one value a minute.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - name: posts flow for ten minutes and then stop
    interval: 1m
    input_series:
      - {series: upwell_last_post_timestamp_seconds, values: 0+60x10 600x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: UpwellSourceSilent}
      - eval_time: 18m
        alertname: UpwellSourceSilent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No post has arrived for five minutes. Read the listener's log.}

  - name: one lag grows, one is high and shrinks, one stays small
    interval: 1m
    input_series:
      - {series: 'upwell_consumer_lag_records{service="packer", partition="0"}', values: 0+40x30}
      - {series: 'upwell_consumer_lag_records{service="filter", partition="0"}', values: 9000-100x30}
      - {series: 'upwell_consumer_lag_records{service="ranker", partition="0"}', values: 0+1x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: UpwellLagGrowing}
      - eval_time: 25m
        alertname: UpwellLagGrowing
        exp_alerts:
          - exp_labels: {severity: warning, service: packer}
            exp_annotations:
              summary: The packer keeps falling further behind. Add replicas to it or to the stage after it.

  - name: five-minute windows stop closing; an idle second ranker alone means nothing
    interval: 1m
    input_series:
      - {series: 'upwell_last_window_published_timestamp_seconds{instance="a"}', values: 0+60x20 1200x20}
      - {series: 'upwell_last_window_published_timestamp_seconds{instance="b"}', values: 0x40}
      - {series: upwell_window_seconds, values: 300x40}
    alert_rule_test:
      - {eval_time: 30m, alertname: UpwellNoWindowClosed}
      - eval_time: 35m
        alertname: UpwellNoWindowClosed
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Two windows are overdue. The first service whose watermark delay rises is the one that is stuck.

  - name: an hour's window is not overdue after an hour
    interval: 1m
    input_series:
      - {series: upwell_last_window_published_timestamp_seconds, values: 0x70}
      - {series: upwell_window_seconds, values: 3600x70}
    alert_rule_test:
      - {eval_time: 65m, alertname: UpwellNoWindowClosed}

  - name: dead letters of a known reason and of a new one, which then stop
    interval: 1m
    input_series:
      - {series: 'upwell_dead_letters_total{service="filter", reason="malformed"}', values: 0x15 2x30}
      - {series: 'upwell_dead_letters_total{service="listener", reason="too old"}', values: _x16 1x30}
    alert_rule_test:
      - {eval_time: 12m, alertname: UpwellDeadLetters}
      - eval_time: 18m
        alertname: UpwellDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, service: filter, reason: malformed}
            exp_annotations: {summary: The filter set records aside (malformed). Read the dead-letter topic.}
          - exp_labels: {severity: warning, service: listener, reason: too old}
            exp_annotations: {summary: The listener set records aside (too old). Read the dead-letter topic.}
      - {eval_time: 35m, alertname: UpwellDeadLetters}

  - name: the ranker disappears
    interval: 1m
    input_series:
      - {series: 'up{job="upwell", component="listener"}', values: 1x20}
      - {series: 'up{job="upwell", component="filter"}', values: 1x20}
      - {series: 'up{job="upwell", component="packer"}', values: 1x20}
      - {series: 'up{job="upwell", component="ranker"}', values: 1x10 stale}
      - {series: 'up{job="upwell", component="dtw"}', values: 1x20}
      - {series: 'up{job="upwell", component="board"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: UpwellServiceMissing}
      - eval_time: 18m
        alertname: UpwellServiceMissing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Only 5 of the six services answer.}
