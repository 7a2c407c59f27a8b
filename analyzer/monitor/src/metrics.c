#include "metrics.h"

#include "engine/rules.h"

#include "labels.h"
#include "report/prometheus.h"
#include "report/wording.h"

#define NAME_SIZE        96
#define OTHER            "other"
#define MAX_CAUSE_SERIES 64

/* A counter that is one member of a struct. */
struct member {
    const char *name;
    size_t offset;
    const char *help;
};

static uint64_t member_value(const struct member *member, const void *counts)
{
    uint64_t value;
    memcpy(&value, (const char *)counts + member->offset, sizeof value);
    return value;
}

static void write_counter(struct roce_printer *printer, const char *name, const char *help,
                          uint64_t value)
{
    roce_prometheus_family(printer, name, "counter", help);
    roce_prometheus_sample(printer, name, NULL, value);
}

static void write_monitor(struct roce_printer *printer, const struct metrics *metrics)
{
    roce_prometheus_family(printer, "build_info", "gauge", "Always 1, with the version as a label");
    roce_prometheus_sample(printer, "build_info",
                           &(struct roce_labels){{{"version", ROCE_VERSION}}}, 1);
    write_counter(printer, "lost_lines_total", "Lines that standard output did not take",
                  metrics->lost_lines);
    write_counter(printer, "saved_files_total", "Files that the flight recorder has written",
                  metrics->saved_files);
    write_counter(printer, "failed_saves_total", "Files that the flight recorder could not write",
                  metrics->failed_saves);
}

static void write_by_interface(struct roce_printer *printer, const char *name,
                               const struct roce_session_status *status, size_t index,
                               const char *place, uint64_t value)
{
    struct roce_phrase label = interface_label(status, index);
    roce_prometheus_sample(
        printer, name,
        &(struct roce_labels){{{"interface", label.text}, {place ? "place" : NULL, place}}}, value);
}

static void write_interfaces(struct roce_printer *printer, const struct roce_session_status *status)
{
    const struct roce_live_interface *all = status->interfaces;
    const char *name = "interface_up";
    roce_prometheus_family(printer, name, "gauge", "Whether the interface is up and being read");
    for (size_t i = 0; i < status->interface_count; i++)
        write_by_interface(printer, name, status, i, NULL, all[i].state == ROCE_LINK_UP);

    name = "interface_speed_bytes";
    roce_prometheus_family(printer, name, "gauge", "The interface's speed, in bytes a second");
    for (size_t i = 0; i < status->interface_count; i++)
        if (all[i].interface.bits_per_second)
            write_by_interface(printer, name, status, i, NULL,
                               all[i].interface.bits_per_second / 8);

    name = "captured_frames_total";
    roce_prometheus_family(printer, name, "counter", "Frames of any kind that were analysed");
    for (size_t i = 0; i < status->interface_count; i++)
        write_by_interface(printer, name, status, i, NULL, all[i].packets);

    name = "dropped_frames_total";
    roce_prometheus_family(printer, name, "counter", "Frames that the capture lost");
    for (size_t i = 0; i < status->interface_count; i++) {
        write_by_interface(printer, name, status, i, "kernel", all[i].kernel_drops);
        write_by_interface(printer, name, status, i, "interface", all[i].interface_drops);
    }
}

static void write_completed(struct roce_printer *printer, const struct roce_counters *counters)
{
    static const struct member members[] = {
        {"completed_messages_total", offsetof(struct roce_work, messages), "Messages completed"},
        {"completed_bytes_total", offsetof(struct roce_work, bytes),
         "Bytes of completed messages, whose rate is the goodput"},
    };
    for (const struct member *member = members; member < members + ROCE_COUNT(members); member++) {
        roce_prometheus_family(printer, member->name, "counter", member->help);
        for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++)
            roce_prometheus_sample(printer, member->name,
                                   &(struct roce_labels){{{"verb", roce_verb_name(verb)}}},
                                   member_value(member, &counters->completed[verb]));
    }
}

static void write_overall(struct roce_printer *printer, const struct counters *counters)
{
#define OVERALL(member) offsetof(struct overall_counts, member)
    static const struct member members[] = {
        {"connections_total", OVERALL(connections), "Connections seen"},
        {"evicted_connections_total", OVERALL(evicted), "Connections and UD flows forgotten"},
        {"truncated_packets_total", OVERALL(truncated_packets), "RDMA packets cut by the capture"},
        {"duplicate_packets_total", OVERALL(duplicate_packets), "Packets captured twice"},
        {"malformed_packets_total", OVERALL(malformed_packets), "Packets invalid on the wire"},
        {"mirror_dropped_frames_total", OVERALL(mirror_drops),
         "Frames missing from a mirror's sequence numbers"},
    };
#undef OVERALL
    const struct overall_counts *overall = &counters->overall;

    roce_prometheus_family(printer, "active_connections", "gauge",
                           "Connections and UD flows being tracked");
    roce_prometheus_sample(printer, "active_connections", NULL, counters->active_connections);
    for (size_t i = 0; i < ROCE_COUNT(members); i++)
        write_counter(printer, members[i].name, members[i].help,
                      member_value(&members[i], overall));
    for (size_t i = 0; i < roce_metric_count; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "%s_total", roce_metrics[i].key);
        write_counter(printer, name, roce_metric_meaning(&roce_metrics[i]),
                      roce_metric_value(&roce_metrics[i], &overall->counters));
    }
    write_completed(printer, &overall->counters);
}

static void write_sampling(struct roce_printer *printer, const struct counters *counters)
{
    const struct roce_sflow_counts *sflow = &counters->sflow;
    const char *name = "sflow_damaged_datagrams_total";

    roce_prometheus_family(
        printer, "sampling_rate", "gauge",
        "One packet in so many is seen. Above 1, the traffic's counts are estimates");
    roce_prometheus_sample(printer, "sampling_rate", NULL, ROCE_MAX(counters->sample_rate, 1));
    if (!sflow->datagrams)
        return;
    write_counter(printer, "sflow_datagrams_total", "sFlow datagrams", sflow->datagrams);
    write_counter(printer, "sflow_lost_datagrams_total", "sFlow datagrams that never arrived",
                  sflow->lost_datagrams);
    write_counter(printer, "sflow_rdma_samples_total", "Flow samples of RDMA", sflow->rdma_samples);
    write_counter(printer, "sflow_drop_reports_total",
                  "Drops that switches reported, of any traffic", sflow->drop_reports);
    roce_prometheus_family(printer, name, "counter", "sFlow datagrams that were not read whole");
    for (unsigned fault = ROCE_SFLOW_SOUND + 1; fault < ROCE_SFLOW_FAULT_COUNT; fault++)
        roce_prometheus_sample(printer, name,
                               &(struct roce_labels){{{"damage", roce_sflow_fault_key(fault)}}},
                               sflow->damaged[fault]);
}

struct pair_labels {
    struct roce_text source;
    struct roce_text destination;
    struct roce_labels labels;
};

static const struct roce_labels *label_pair(struct pair_labels *to, const struct counters *counters,
                                            size_t index, const char *kind)
{
    const struct pair_key *key = &counters->pairs[index].key;
    to->source = index ? roce_address_text(&key->source) : (struct roce_text){OTHER};
    to->destination = index ? roce_address_text(&key->destination) : (struct roce_text){OTHER};
    to->labels = (struct roce_labels){{{"source", to->source.text},
                                       {"destination", to->destination.text},
                                       {kind ? "kind" : NULL, kind}}};
    return &to->labels;
}

/* Without a metric, the completed bytes. */
static void write_pair_counter(struct roce_printer *printer, const struct counters *counters,
                               const struct roce_metric *metric)
{
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "pair_%s_total", metric ? metric->key : "completed_bytes");
    roce_prometheus_family(printer, name, "counter",
                           metric ? roce_metric_meaning(metric)
                                  : "Bytes of the source's completed requests");
    for (size_t i = 0; i < counters->shown_pairs; i++) {
        const struct roce_counters *counts = &counters->pairs[i].highest.counters;
        struct pair_labels labels;
        roce_prometheus_sample(printer, name, label_pair(&labels, counters, i, NULL),
                               metric ? roce_metric_value(metric, counts)
                                      : roce_counters_work(counts).bytes);
    }
}

static const char *const kinds[] = {[ROCE_LATENCY_ACK] = "ack", [ROCE_LATENCY_READ] = "read"};

static void write_pairs(struct roce_printer *printer, const struct counters *counters)
{
    for (size_t i = 0; i < roce_metric_count; i++)
        write_pair_counter(printer, counters, &roce_metrics[i]);
    write_pair_counter(printer, counters, NULL);

    roce_prometheus_family(printer, "pair_latency_seconds", "summary",
                           "From a request to its ACK or last READ response, at the capture point");
    for (size_t i = 0; i < counters->shown_pairs; i++) {
        const struct traffic_counts *counts = &counters->pairs[i].highest;
        for (unsigned kind = 0; kind < ROCE_COUNT(kinds); kind++) {
            struct pair_labels storage;
            const struct roce_labels *labels = label_pair(&storage, counters, i, kinds[kind]);
            roce_prometheus_seconds(printer, "pair_latency_seconds_sum", labels,
                                    counts->round_trips[kind].sum_ns);
            roce_prometheus_sample(printer, "pair_latency_seconds_count", labels,
                                   counts->round_trips[kind].count);
        }
    }
}

static void write_round_trips(struct roce_printer *printer, const struct counters *counters)
{
    const char *name = "pair_round_trip_seconds";

    roce_prometheus_family(printer, name, "histogram",
                           "From a request to its ACK or last READ response, at the capture point");
    for (size_t i = 0; i < counters->shown_pairs; i++) {
        for (unsigned kind = 0; kind < ROCE_COUNT(kinds); kind++) {
            struct pair_labels labels;
            roce_write_histogram(printer, name, *label_pair(&labels, counters, i, kinds[kind]),
                                 &counters->pairs[i].highest.round_trips[kind]);
        }
    }
}

/* Either the latencies, or whose time they are. */
static void write_target(struct roce_printer *printer, const char *name,
                         const struct target *target, bool by_side)
{
    struct roce_text address =
        target->protocol ? roce_address_text(&target->address) : (struct roce_text){OTHER};

    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
        const struct histogram_counts *latency = &target->highest.latency[kind];
        struct roce_labels labels = {
            {{"target", address.text},
             {"protocol", target->protocol ? roce_protocol_name(target->protocol) : OTHER},
             {"kind", roce_command_kind_name(kind)},
             {by_side ? "side" : NULL, NULL}}};

        if (!by_side)
            roce_write_histogram(printer, name, labels, latency);
        for (unsigned side = 0; by_side && latency->count && side < ROCE_BLAME_COUNT; side++) {
            labels.at[3].value = roce_blame_name(side);
            roce_prometheus_seconds(printer, name, &labels, target->highest.spent_ns[kind][side]);
        }
    }
}

static void write_storage(struct roce_printer *printer, const struct counters *counters)
{
    const char *name = "storage_latency_seconds";
    roce_prometheus_family(printer, name, "histogram", "From a storage command to its completion");
    for (size_t i = 0; i < counters->shown_targets; i++)
        write_target(printer, name, &counters->targets[i], false);

    name = "storage_time_seconds_total";
    roce_prometheus_family(printer, name, "counter", "Storage latency, by whose time it was");
    for (size_t i = 0; i < counters->shown_targets; i++)
        write_target(printer, name, &counters->targets[i], true);
}

static void write_pause(struct roce_printer *printer, const struct member *member,
                        const struct pause_series *series, const struct metrics *metrics)
{
    const struct roce_session_status *status = metrics->status;
    struct roce_text sender =
        series->is_other ? (struct roce_text){OTHER} : roce_mac_text(series->source);
    char priority[] = {(char)('0' + series->priority), '\0'};
    struct roce_phrase link = interface_label(status, series->link);
    bool has_link = !series->is_other && status->interface_count > 1;
    struct roce_labels labels = {
        {{"sender", sender.text},
         {"priority", series->priority == ROCE_PRIORITY_ALL ? "all" : priority},
         {has_link ? "link" : NULL, link.text}}};
    const char *point = series->is_other ? NULL : point_label(metrics->points, series->point);

    labels.at[2 + has_link].name = point ? "point" : NULL;
    labels.at[2 + has_link].value = point;
    if (member->offset != offsetof(struct pause_counts, paused_ns))
        roce_prometheus_sample(printer, member->name, &labels,
                               member_value(member, &series->highest));
    else if (series->has_time)
        roce_prometheus_seconds(printer, member->name, &labels, series->highest.paused_ns);
}

static void write_pauses(struct roce_printer *printer, const struct metrics *metrics)
{
    const struct counters *counters = metrics->counters;
#define PAUSE(member) offsetof(struct pause_counts, member)
    static const struct member members[] = {
        {"pause_xoff_frames_total", PAUSE(xoff), "Frames that asked for a pause"},
        {"pause_xon_frames_total", PAUSE(xon), "Frames that ended a pause"},
        {"pause_quanta_total", PAUSE(quanta), "Pause quanta asked for"},
        {"pause_ignored_packets_total", PAUSE(ignored_packets), "Packets sent into a pause"},
        {"paused_seconds_total", PAUSE(paused_ns), "Time paused, where the link's speed is known"},
    };
#undef PAUSE
    for (const struct member *member = members; member < members + ROCE_COUNT(members); member++) {
        roce_prometheus_family(printer, member->name, "counter", member->help);
        for (size_t i = 0; i < counters->pause_count; i++)
            write_pause(printer, member, &counters->pauses[i], metrics);
    }
}

/* Zeros too: Prometheus sees no increase in a series that begins with its first event. */
static void write_findings(struct roce_printer *printer, const struct watch *watch)
{
    roce_prometheus_family(printer, "findings_total", "counter", "The count of each finding");
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        const struct roce_finding_type *type = &roce_finding_types[kind];
        for (unsigned severity = ROCE_SEVERITY_INFO; severity < SEVERITIES; severity++) {
            uint64_t count = watch->counts[kind][severity];
            struct roce_labels labels = {{{"id", type->id},
                                          {"cause", type->cause},
                                          {"severity", roce_severity_name(severity)}}};
            if (count || (severity <= type->severity && !roce_is_only_strict(kind)))
                roce_prometheus_sample(printer, "findings_total", &labels, count);
        }
    }
}

static void write_cause(struct roce_printer *printer, const struct known_cause *known)
{
    const struct roce_cause *cause = &known->cause;
    struct roce_text host = roce_address_text(&cause->host);
    struct roce_labels labels = {{{"id", roce_cause_id(cause)},
                                  {"cause", variant_label(cause)},
                                  {"severity", roce_severity_name(known->active)},
                                  {"host", cause->has_host ? host.text : NULL},
                                  {"point", known->points[0]},
                                  {"next_point", known->points[1]}}};

    roce_prometheus_sample(printer, "cause_active", &labels, 1);
}

/* Of those that are equally bad, the oldest keep their series. */
static void write_causes(struct roce_printer *printer, const struct cause_watch *causes)
{
    uint64_t counts[SEVERITIES] = {0};
    size_t written = 0;

    roce_prometheus_family(printer, "cause_active", "gauge", "1 while a cause does harm");
    for (unsigned severity = ROCE_SEVERITY_ERROR; severity >= ROCE_SEVERITY_INFO; severity--) {
        for (size_t i = 0; i < causes->count; i++) {
            if (causes->known[i].active != severity)
                continue;
            counts[severity]++;
            if (written++ < MAX_CAUSE_SERIES)
                write_cause(printer, &causes->known[i]);
        }
    }
    roce_prometheus_family(printer, "active_causes", "gauge", "How many causes do harm");
    for (unsigned severity = ROCE_SEVERITY_INFO; severity < SEVERITIES; severity++)
        roce_prometheus_sample(printer, "active_causes",
                               &(struct roce_labels){{{"severity", roce_severity_name(severity)}}},
                               counts[severity]);
}

void roce_metrics_write(struct roce_printer *printer, const struct metrics *metrics)
{
    write_monitor(printer, metrics);
    write_interfaces(printer, metrics->status);
    write_overall(printer, metrics->counters);
    write_sampling(printer, metrics->counters);
    write_pairs(printer, metrics->counters);
    write_round_trips(printer, metrics->counters);
    write_storage(printer, metrics->counters);
    write_pauses(printer, metrics);
    write_findings(printer, metrics->watch);
    write_causes(printer, metrics->causes);
    roce_jobs_write(printer, metrics->jobs);
}
