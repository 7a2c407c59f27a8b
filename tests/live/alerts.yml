# For `promtool test rules`: every alert fires for the sick monitor, and none for the well one.
rule_files: [../../contrib/prometheus/rocescope.rules.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{instance="sick",job="rocescope"}'
        values: 0x30
      - series: 'up{instance="well",job="rocescope"}'
        values: 1x30
      - series: 'rocescope_findings_total{instance="sick",id="fatal-nak",severity="error"}'
        values: 0x25 1x4
      - series: 'rocescope_findings_total{instance="well",id="fatal-nak",severity="error"}'
        values: 1x30
      - series: 'rocescope_findings_total{instance="sick",id="pfc-storm",severity="error"}'
        values: 0x25 1x4
      - series: 'rocescope_findings_total{instance="well",id="pfc-storm",severity="error"}'
        values: 0x30
      - series: 'rocescope_findings_total{instance="sick",id="pfc-ignored",severity="warning"}'
        values: 0+9x30
      - series: 'rocescope_findings_total{instance="well",id="pfc-ignored",severity="warning"}'
        values: 0x30
      - series: 'rocescope_paused_seconds_total{instance="sick",priority="3"}'
        values: 0+6x30
      - series: 'rocescope_paused_seconds_total{instance="well",priority="3"}'
        values: 0+1x30
      - series: 'rocescope_pair_packets_total{instance="sick",source="a"}'
        values: 0+60000x30
      - series: 'rocescope_pair_packets_total{instance="well",source="a"}'
        values: 0+60000x30
      - series: 'rocescope_pair_retransmitted_packets_total{instance="sick",source="a"}'
        values: 0+600x30
      - series: 'rocescope_pair_retransmitted_packets_total{instance="well",source="a"}'
        values: 0+6x30
      - series: 'rocescope_pair_timeouts_total{instance="sick",source="a"}'
        values: 0+1x30
      - series: 'rocescope_pair_timeouts_total{instance="well",source="a"}'
        values: 0x25 1x4
      - series: 'rocescope_interface_up{instance="sick",interface="a"}'
        values: 0x30
      - series: 'rocescope_interface_up{instance="well",interface="a"}'
        values: 1x30
      - series: 'rocescope_captured_frames_total{instance="sick",interface="a"}'
        values: 0+60000x30
      - series: 'rocescope_captured_frames_total{instance="well",interface="a"}'
        values: 0+60000x30
      - series: 'rocescope_dropped_frames_total{instance="sick",interface="a",place="kernel"}'
        values: 0+600x30
      - series: 'rocescope_dropped_frames_total{instance="well",interface="a",place="kernel"}'
        values: 0+6x30
      - series: 'rocescope_failed_saves_total{instance="sick"}'
        values: 0x25 1x4
      - series: 'rocescope_failed_saves_total{instance="well"}'
        values: 0x30
      - series: 'rocescope_cause_active{instance="sick",id="incast",severity="warning"}'
        values: 1x30
      - series: 'rocescope_cause_active{instance="well",id="lossy-link",severity="info"}'
        values: 1x30
    promql_expr_test:
      - expr: count by (instance) (count by (instance, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 30m
        exp_samples: [{labels: '{instance="sick"}', value: 11}]

  - name: a cause's alert names its place, and ends with it
    interval: 1m
    input_series:
      - series: 'rocescope_cause_active{instance="a",id="pfc-storm",severity="error",host="192.0.2.2",point="eth2"}'
        values: 1x4 stale
      - series: 'rocescope_cause_active{instance="a",id="lossy-link",severity="warning",point="eth2",next_point="eth3"}'
        values: 1x4 stale
    alert_rule_test:
      - alertname: RdmaCause
        eval_time: 4m
        exp_alerts:
          - exp_labels: {instance: a, id: pfc-storm, severity: critical, host: 192.0.2.2, point: eth2}
            exp_annotations:
              summary: pfc-storm at 192.0.2.2, point eth2, seen by a
              description: &advice The line with the event "cause" in the monitor's log says what to do.
          - exp_labels: {instance: a, id: lossy-link, severity: warning, point: eth2, next_point: eth3}
            exp_annotations:
              summary: lossy-link, point eth2 to eth3, seen by a
              description: *advice
      - alertname: RdmaCause
        eval_time: 6m
