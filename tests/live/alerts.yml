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
    promql_expr_test:
      - expr: count by (instance) (count by (instance, alertname) (ALERTS{alertstate="firing"}))
        eval_time: 30m
        exp_samples: [{labels: '{instance="sick"}', value: 10}]
