# promtool test rules charts/remit/alerts/tests.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a standby takes over, and later nobody does
    interval: 1m
    input_series:
      - {series: 'remit_leader{job="remit", pod="a"}', values: 1x9 stale}
      - {series: 'remit_leader{job="remit", pod="b"}', values: 0x10 1x9 0x20}
    alert_rule_test:
      - {eval_time: 12m, alertname: RemitHasNoLeader}
      - {eval_time: 22m, alertname: RemitHasNoLeader}
      - eval_time: 27m
        alertname: RemitHasNoLeader
        exp_alerts:
          - exp_labels: {job: remit, severity: critical}
            exp_annotations:
              summary: No operator is driving runs.
              runbook_url: docs/operations.md#remithasnoleader

  - name: no operator is scraped at all
    interval: 1m
    input_series:
      - {series: 'remit_leader{job="remit", pod="a"}', values: 1x4 stale}
    alert_rule_test:
      - {eval_time: 8m, alertname: RemitHasNoLeader}
      - eval_time: 11m
        alertname: RemitHasNoLeader
        exp_alerts:
          - exp_labels: {job: remit, severity: critical}
            exp_annotations:
              summary: No operator is driving runs.
              runbook_url: docs/operations.md#remithasnoleader

  - name: an upgrade is no cause, but restarts in a row are
    interval: 1m
    input_series:
      - {series: 'remit_leader{job="remit", pod="a"}', values: 1x4 stale}
      - {series: 'remit_leader{job="remit", pod="b"}', values: _x5 1x40}
      - {series: 'remit_step_seconds_count{job="remit", pod="b"}', values: _x5 0+5x20 3 9 2 8 1 7 0 5}
    alert_rule_test:
      - {eval_time: 10m, alertname: RemitLeaderKeepsChanging}
      - {eval_time: 29m, alertname: RemitLeaderKeepsChanging}
      - eval_time: 33m
        alertname: RemitLeaderKeepsChanging
        exp_alerts:
          - exp_labels: {job: remit, severity: warning}
            exp_annotations:
              summary: The leading operator has been replaced or restarted four times in 15 minutes.
              runbook_url: docs/operations.md#remitleaderkeepschanging

  - name: one error of the store is no cause, but a run of them is
    interval: 1m
    input_series:
      - {series: 'remit_store_failures_total{job="remit"}', values: 0x2 1x17 2+1x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: RemitStoreFailing}
      - {eval_time: 9m, alertname: RemitStoreFailing}
      - eval_time: 30m
        alertname: RemitStoreFailing
        exp_alerts:
          - exp_labels: {job: remit, severity: critical}
            exp_annotations:
              summary: Requests to the store keep failing.
              runbook_url: docs/operations.md#remitstorefailing

  - name: a short outage is no cause, but a run that stays stuck is
    interval: 1m
    input_series:
      - {series: 'remit_runs_stuck{job="remit"}', values: 0 40 40 0x6 2x10}
    alert_rule_test:
      - {eval_time: 6m, alertname: RemitRunsStuck}
      - eval_time: 16m
        alertname: RemitRunsStuck
        exp_alerts:
          - exp_labels: {job: remit, severity: critical}
            exp_annotations:
              summary: The steps of 2 runs cannot be committed.
              runbook_url: docs/operations.md#remitrunsstuck

  - name: steps become slow
    interval: 1m
    input_series:
      - {series: 'remit_step_seconds_bucket{job="remit", le="1"}', values: 0+100x19 1950+50x40}
      - {series: 'remit_step_seconds_bucket{job="remit", le="2.5"}', values: 0+100x60}
      - {series: 'remit_step_seconds_bucket{job="remit", le="+Inf"}', values: 0+100x60}
    alert_rule_test:
      - {eval_time: 19m, alertname: RemitStepsSlow}
      - eval_time: 45m
        alertname: RemitStepsSlow
        exp_alerts:
          - exp_labels: {job: remit, severity: warning}
            exp_annotations:
              summary: One step in ten takes over a second to commit.
              runbook_url: docs/operations.md#remitstepsslow

  - name: pods come at once, and machines late
    interval: 1m
    input_series:
      - {series: 'remit_attempt_queue_seconds_bucket{job="remit", executor="pod", le="300"}', values: 0+9x60}
      - {series: 'remit_attempt_queue_seconds_bucket{job="remit", executor="pod", le="+Inf"}', values: 0+9x60}
      - {series: 'remit_attempt_queue_seconds_bucket{job="remit", executor="machine", le="300"}', values: 0x60}
      - {series: 'remit_attempt_queue_seconds_bucket{job="remit", executor="machine", le="600"}', values: 0+1x60}
      - {series: 'remit_attempt_queue_seconds_bucket{job="remit", executor="machine", le="+Inf"}', values: 0+1x60}
    alert_rule_test:
      - {eval_time: 10m, alertname: RemitAttemptsWaitLong}
      - eval_time: 30m
        alertname: RemitAttemptsWaitLong
        exp_alerts:
          - exp_labels: {job: remit, executor: machine, severity: warning}
            exp_annotations:
              summary: Half of the attempts wait over five minutes for a machine.
              runbook_url: docs/operations.md#remitattemptswaitlong

  - name: failing tests and a small share of lost pods are no cause, but a large share is
    interval: 1m
    input_series:
      - {series: 'remit_attempts_ended_total{job="remit", result="Failed"}', values: 0+10x90}
      - {series: 'remit_attempt_failures_total{job="remit", class="Tests"}', values: 0+5x90}
      - {series: 'remit_attempt_failures_total{job="remit", class="Environment"}', values: 0+1x40 45+5x49}
    alert_rule_test:
      - {eval_time: 40m, alertname: RemitEnvironmentFailing}
      - eval_time: 70m
        alertname: RemitEnvironmentFailing
        exp_alerts:
          - exp_labels: {job: remit, severity: warning}
            exp_annotations:
              summary: Over a fifth of attempts fail through their pod, machine, network or provider.
              runbook_url: docs/operations.md#remitenvironmentfailing

  - name: a Runner that was never paired is no cause, but one that stays offline is
    interval: 1m
    input_series:
      - {series: 'remit_runners{job="remit", state="unpaired"}', values: 1x60}
      - {series: 'remit_runners{job="remit", state="offline"}', values: 0x9 3x50}
    alert_rule_test:
      - {eval_time: 35m, alertname: RemitRunnersDown}
      - eval_time: 45m
        alertname: RemitRunnersDown
        exp_alerts:
          - exp_labels: {job: remit, state: offline, severity: warning}
            exp_annotations:
              summary: 3 Runners are offline.
              runbook_url: docs/operations.md#remitrunnersdown

  - name: a gate may wait, but a dead letter should not
    interval: 1m
    input_series:
      - {series: 'remit_runs{job="remit", phase="AwaitingApproval"}', values: 5x300}
      - {series: 'remit_runs{job="remit", phase="DeadLettered"}', values: 0x29 2x270}
    alert_rule_test:
      - {eval_time: 250m, alertname: RemitDeadLettersWaiting}
      - eval_time: 280m
        alertname: RemitDeadLettersWaiting
        exp_alerts:
          - exp_labels: {job: remit, severity: info}
            exp_annotations:
              summary: 2 runs wait for a person to retry or skip a failure.
              runbook_url: docs/operations.md#remitdeadletterswaiting

  - name: the certificate comes within 14 days of its end
    interval: 1m
    input_series:
      - {series: 'remit_certificate_expiry_timestamp_seconds{job="remit", pod="a"}', values: 1211400x60}
      - {series: 'remit_certificate_expiry_timestamp_seconds{job="remit", pod="starting"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 29m, alertname: RemitCertificateExpiring}
      - eval_time: 50m
        alertname: RemitCertificateExpiring
        exp_alerts:
          - exp_labels: {job: remit, severity: warning}
            exp_annotations:
              summary: The serving certificate has not been replaced, and has under 14 days left.
              runbook_url: docs/operations.md#remitcertificateexpiring

  - name: one sweep fails, and later two in a row
    interval: 1m
    input_series:
      - {series: 'remit_sweeps_total{job="remit", result="failed"}', values: 0x59 1x719 2x359 3x359}
    alert_rule_test:
      - {eval_time: 10h, alertname: RemitSweepsFailing}
      - {eval_time: 20h, alertname: RemitSweepsFailing}
      - eval_time: 22h
        alertname: RemitSweepsFailing
        exp_alerts:
          - exp_labels: {job: remit, severity: warning}
            exp_annotations:
              summary: Sweeps of the store keep failing.
              runbook_url: docs/operations.md#remitsweepsfailing

  - name: the collector goes away
    interval: 1m
    input_series:
      - {series: 'remit_spans_total{job="remit", result="exported"}', values: 0+9x30 270x30}
      - {series: 'remit_spans_total{job="remit", result="failed"}', values: 0x30 9+9x30}
    alert_rule_test:
      - {eval_time: 30m, alertname: RemitSpansLost}
      - eval_time: 50m
        alertname: RemitSpansLost
        exp_alerts:
          - exp_labels: {job: remit, result: failed, severity: info}
            exp_annotations:
              summary: Spans do not reach the collector.
              runbook_url: docs/operations.md#remitspanslost
