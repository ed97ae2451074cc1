# Prometheus loads this file as it stands. The chart puts its own job and `monitoring.runbook` in the places of
# job="remit" and docs/operations.md.
groups:
  - name: remit
    rules:
      - alert: RemitHasNoLeader
        expr: absent(remit_leader{job="remit"}) or max by (job) (remit_leader{job="remit"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No operator is driving runs.
          runbook_url: docs/operations.md#remithasnoleader

      - alert: RemitLeaderKeepsChanging
        expr: |
          count by (job) (max_over_time(remit_leader{job="remit"}[15m]) == 1)
            + sum by (job) (resets(remit_step_seconds_count{job="remit"}[15m])) > 4
        labels: {severity: warning}
        annotations:
          summary: The leading operator has been replaced or restarted four times in 15 minutes.
          runbook_url: docs/operations.md#remitleaderkeepschanging

      - alert: RemitStoreFailing
        expr: sum by (job) (rate(remit_store_failures_total{job="remit"}[3m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Requests to the store keep failing.
          runbook_url: docs/operations.md#remitstorefailing

      - alert: RemitRunsStuck
        expr: sum by (job) (remit_runs_stuck{job="remit"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The steps of {{ $value }} runs cannot be committed.
          runbook_url: docs/operations.md#remitrunsstuck

      - alert: RemitStepsSlow
        expr: histogram_quantile(0.9, sum by (job, le) (rate(remit_step_seconds_bucket{job="remit"}[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One step in ten takes over a second to commit.
          runbook_url: docs/operations.md#remitstepsslow

      - alert: RemitAttemptsWaitLong
        expr: histogram_quantile(0.5, sum by (job, executor, le) (rate(remit_attempt_queue_seconds_bucket{job="remit"}[30m]))) > 300
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Half of the attempts wait over five minutes for a {{ $labels.executor }}.
          runbook_url: docs/operations.md#remitattemptswaitlong

      - alert: RemitEnvironmentFailing
        expr: |
          sum by (job) (increase(remit_attempt_failures_total{job="remit", class="Environment"}[30m])) >= 5
          and
          sum by (job) (rate(remit_attempt_failures_total{job="remit", class="Environment"}[30m]))
            / sum by (job) (rate(remit_attempts_ended_total{job="remit"}[30m])) > 0.2
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of attempts fail through their pod, machine, network or provider.
          runbook_url: docs/operations.md#remitenvironmentfailing

      - alert: RemitRunnersDown
        expr: sum by (job, state) (remit_runners{job="remit", state=~"offline|failing"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Runners are {{ $labels.state }}."
          runbook_url: docs/operations.md#remitrunnersdown

      - alert: RemitDeadLettersWaiting
        expr: sum by (job) (remit_runs{job="remit", phase="DeadLettered"}) > 0
        for: 4h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} runs wait for a person to retry or skip a failure."
          runbook_url: docs/operations.md#remitdeadletterswaiting

      - alert: RemitCertificateExpiring
        expr: min by (job) (remit_certificate_expiry_timestamp_seconds{job="remit"} > 0) - time() < 14 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The serving certificate has not been replaced, and has under 14 days left.
          runbook_url: docs/operations.md#remitcertificateexpiring

      # By default sweeps are six hours apart, so this takes two that fail in a row.
      - alert: RemitSweepsFailing
        expr: sum by (job) (increase(remit_sweeps_total{job="remit", result="failed"}[7h])) > 0
        for: 8h
        labels: {severity: warning}
        annotations:
          summary: Sweeps of the store keep failing.
          runbook_url: docs/operations.md#remitsweepsfailing

      - alert: RemitSpansLost
        expr: sum by (job, result) (rate(remit_spans_total{job="remit", result=~"failed|dropped"}[10m])) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Spans do not reach the collector.
          runbook_url: docs/operations.md#remitspanslost
