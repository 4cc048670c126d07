groups:
  - name: upwell
    rules:
      - alert: UpwellSourceSilent
        expr: time() - max(upwell_last_post_timestamp_seconds) > 300
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: No post has arrived for five minutes. Read the listener's log.

      - alert: UpwellLagGrowing
        expr: |
          sum by (service) (upwell_consumer_lag_records) > 100
          and deriv(sum by (service) (upwell_consumer_lag_records)[10m:1m]) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.service }} keeps falling further behind. Add replicas to it or to the stage after it.

      - alert: UpwellNoWindowClosed
        expr: time() - max(upwell_last_window_published_timestamp_seconds) > 2 * max(upwell_window_seconds) + 120
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Two windows are overdue. The first service whose watermark delay rises is the one that is stuck.

      - alert: UpwellDeadLetters
        # increase() cannot see the first dead letters of a new reason, since their series starts above zero.
        expr: |
          sum by (service, reason) (increase(upwell_dead_letters_total[10m])) > 0
          or sum by (service, reason) (upwell_dead_letters_total unless upwell_dead_letters_total offset 10m) > 0
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.service }} set records aside ({{ $labels.reason }}). Read the dead-letter topic.

      - alert: UpwellServiceMissing
        # Discovery drops a stopped service, so its `up` disappears instead of turning 0.
        expr: (count(count by (component) (up{job="upwell"} == 1)) or vector(0)) < 6
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Only {{ $value }} of the six services answer.
