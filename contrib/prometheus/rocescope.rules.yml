# Alerts for a fleet of `rocescope monitor --listen`, scraped as the job "rocescope".
groups:
  - name: rocescope-fabric
    rules:
      # A cause's series ends by itself, --cause-timeout after it last did harm.
      - alert: RdmaCause
        expr: rocescope_cause_active{severity="error"}
        labels: {severity: critical}
        annotations: &cause
          summary: >-
            {{ $labels.id }}{{ with $labels.host }} at {{ . }}{{ end }}
            {{- with $labels.point }}, point {{ . }}{{ end }}
            {{- with $labels.next_point }} to {{ . }}{{ end }}, seen by {{ $labels.instance }}
          description: The line with the event "cause" in the monitor's log says what to do.

      - alert: RdmaCause
        expr: rocescope_cause_active{severity="warning"}
        labels: {severity: warning}
        annotations: *cause

      - alert: RdmaFailure
        expr: >-
          sum by (instance, id, cause)
          (increase(rocescope_findings_total{severity="error", id!="pfc-storm"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.id }} at {{ $labels.instance }}"
          description: The monitor's log names the hosts and QPs, and what to check.

      - alert: RdmaPauseStorm
        expr: sum by (instance) (increase(rocescope_findings_total{id="pfc-storm"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Pause storm at {{ $labels.instance }}"
          description: A priority was paused without a break. The monitor's log names the sender.

      - alert: RdmaPriorityPaused
        expr: rate(rocescope_paused_seconds_total{sender!="other"}[5m]) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.sender }} pauses priority {{ $labels.priority }} for
            {{ $value | humanizePercentage }} of the time at {{ $labels.instance }}
            {{- with $labels.link }}, link {{ . }}{{ end }}
          description: Look for a slow receiver, or ECN thresholds above the PFC threshold.

      - alert: RdmaRetransmissions
        expr: >-
          rate(rocescope_pair_retransmitted_packets_total[5m])
          / rate(rocescope_pair_packets_total[5m]) > 0.001
          and rate(rocescope_pair_packets_total[5m]) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.source }} resends {{ $value | humanizePercentage }} of its packets to
            {{ $labels.destination }}
          description: The monitor's log says on which side of the capture point they are lost.

      - alert: RdmaTimeouts
        expr: rate(rocescope_pair_timeouts_total[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} keeps timing out towards {{ $labels.destination }}"
          description: Each timeout stalls a QP, and enough of them in a row end it.

      - alert: RdmaFlowControlBroken
        expr: >-
          sum by (instance, id) (increase(rocescope_findings_total{
          severity="warning", id=~"pfc-ignored|ecn-without-cnp|qos-mismatch"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} at {{ $labels.instance }}"
          description: PFC, ECN or the DSCP map is not set up alike along the path.

  # While one of these fires, the silence of the others proves little.
  - name: rocescope-capture
    rules:
      - alert: RocescopeDown
        expr: up{job="rocescope"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The monitor at {{ $labels.instance }} does not answer"
          description: Check the service and its --listen address.

      - alert: RocescopeInterfaceDown
        expr: rocescope_interface_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.interface }} at {{ $labels.instance }} is down"
          description: The monitor keeps its counts, and goes on when the interface returns.

      - alert: RocescopeDropsFrames
        expr: >-
          sum without (place) (rate(rocescope_dropped_frames_total[5m]))
          > 0.001 * rate(rocescope_captured_frames_total[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The capture on {{ $labels.interface }} at {{ $labels.instance }} drops frames"
          description: This is no loss in the fabric. Try --snaplen 256, --threads or --buffer.

      - alert: RocescopeCannotSave
        expr: increase(rocescope_failed_saves_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The flight recorder at {{ $labels.instance }} cannot write"
          description: The monitor's log names the cause.
