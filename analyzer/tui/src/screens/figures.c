/* Both ends' figures, side by side. */
#include "report/wording.h"
#include "screens/panes.h"

#define LABEL_WIDTH 16
#define TEXT_START  11
#define VALUE_WIDTH 22

static int value_width(const struct sheet *sheet)
{
    return ROCE_MIN((sheet->area.width - 1 - LABEL_WIDTH) / 2, VALUE_WIDTH);
}

static void add_pair(struct sheet *sheet, const char *label, enum ink ink, const char *a,
                     const char *b)
{
    const char *const values[] = {a, b};
    int y = sheet_line(sheet);
    int x = draw_cell(sheet->area, 1, y, LABEL_WIDTH, ALIGN_LEFT, INK_LABEL, label);

    for (size_t end = 0; end < 2; end++) {
        bool is_nothing = strcmp(values[end], "0") == 0 || strcmp(values[end], "-") == 0;
        x = draw_cell(sheet->area, x, y, value_width(sheet), ALIGN_RIGHT,
                      is_nothing ? INK_FAINT : ink, values[end]);
    }
}

/* A row that neither end has a value for is left out. */
static void add_known(struct sheet *sheet, const char *label, struct roce_text (*text)(int64_t),
                      int64_t a, int64_t b)
{
    if (a >= 0 || b >= 0)
        add_pair(sheet, label, INK_PLAIN, text(a).text, text(b).text);
}

static void add_summary(struct sheet *sheet, const struct app *app)
{
    const struct roce_connection *connection = &app->focus->connection;
    const char *pairing = roce_pairing_name(connection->paired_by);
    struct roce_phrase path = roce_phrase("%s", roce_carrier_name(connection->carrier));
    struct roce_phrase findings = {""};

    if (connection->transport != ROCE_TRANSPORT_IWARP)
        path = roce_phrase("%s over %s", roce_transport_name(connection->transport), path.text);
    if (connection->vni >= 0)
        words_add(&path, "VNI %d", connection->vni);
    if (connection->outer_vlan >= 0)
        words_add(&path, "outer VLAN %d", connection->outer_vlan);
    if (connection->vlan >= 0)
        words_add(&path, "VLAN %d", connection->vlan);
    if (connection->path_mtu > 0)
        words_add(&path, "path MTU %d", connection->path_mtu);
    if (pairing)
        words_add(&path, "paired by %s", pairing);
    else if (connection->transport != ROCE_TRANSPORT_UD)
        words_add(&path, "no reverse direction found");
    sheet_paragraph(sheet, "Path", TEXT_START, INK_PLAIN, "%s", path.text);
    sheet_paragraph(sheet, "Active", TEXT_START, INK_PLAIN, "for %s, from %s%s",
                    roce_duration_text(connection->last_ns - connection->first_ns).text,
                    app_moment(app, connection->first_ns, 6).text,
                    connection->setup.disconnected ? ", then disconnected" : "");

    ROCE_FOR_EACH_KIND(kind, connection->findings)
        words_add(&findings, "%s", finding_words(kind).text);
    sheet_paragraph(sheet, "Findings", TEXT_START, severity_ink(connection->severity), "%s",
                    findings.text);
}

static bool counts_traffic(const struct roce_metric *metric)
{
    return metric->offset < offsetof(struct roce_counters, retransmitted_packets);
}

/* Of the counters of trouble, those at zero are left out: the point is to see the others. */
static void add_counters(struct sheet *sheet, const struct roce_end *ends)
{
    for (size_t i = 0; i < roce_metric_count; i++) {
        const struct roce_metric *metric = &roce_metrics[i];
        struct roce_text (*text)(uint64_t) =
            strstr(metric->key, "bytes") ? roce_bytes_text : roce_count_text;
        uint64_t a = roce_metric_value(metric, &ends[0].counters);
        uint64_t b = roce_metric_value(metric, &ends[1].counters);

        if (a || b)
            add_pair(sheet, roce_metric_heading(metric),
                     counts_traffic(metric) ? INK_PLAIN : INK_WARNING, a ? text(a).text : "0",
                     b ? text(b).text : "0");
    }
}

static struct roce_phrase work_words(const struct roce_work *work)
{
    if (work->messages == 0)
        return roce_phrase("0");
    return roce_phrase("%s (%s)", short_count((int64_t)work->messages).text,
                       roce_bytes_text(work->bytes).text);
}

static void add_work(struct sheet *sheet, const struct roce_end *ends)
{
    for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        const struct roce_work *a = &ends[0].counters.completed[verb];
        const struct roce_work *b = &ends[1].counters.completed[verb];
        if (a->messages || b->messages)
            add_pair(sheet, roce_phrase("Completed %s", roce_verb_name(verb)).text, INK_PLAIN,
                     work_words(a).text, work_words(b).text);
    }
    add_known(sheet, "Mean goodput", roce_rate_text, ends[0].goodput, ends[1].goodput);
}

static struct roce_phrase time_words(int64_t ns, int64_t duration)
{
    if (ns <= 0)
        return roce_phrase(ns < 0 ? "-" : "0");
    return roce_phrase("%s (%s)", roce_duration_text(ns).text,
                       roce_share_text((uint64_t)ns, (uint64_t)duration).text);
}

static void add_time(struct sheet *sheet, const struct roce_connection *connection)
{
    static const char *const labels[ROCE_ACTIVITY_COUNT] = {
        [ROCE_TIME_SENDING] = "Time sending", [ROCE_TIME_RECOVERING] = "Time recovering",
        [ROCE_TIME_RNR] = "Time in RNR wait", [ROCE_TIME_PAUSED] = "Time paused",
        [ROCE_TIME_IDLE] = "Time idle",
    };
    int64_t duration = connection->last_ns - connection->first_ns;

    for (unsigned activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++) {
        int64_t a = connection->ends[0].time_ns[activity];
        int64_t b = connection->ends[1].time_ns[activity];
        bool is_lost = activity != ROCE_TIME_SENDING && activity != ROCE_TIME_IDLE;
        if (a > 0 || b > 0)
            add_pair(sheet, labels[activity], is_lost ? INK_WARNING : INK_PLAIN,
                     time_words(a, duration).text, time_words(b, duration).text);
    }
}

static struct roce_text qp_text(int64_t qpn)
{
    struct roce_text result = plain_number(qpn);
    if (qpn >= 0)
        snprintf(result.text, sizeof result.text, "%u (0x%x)", (unsigned)qpn, (unsigned)qpn);
    return result;
}

static struct roce_text switch_text(int64_t on)
{
    return on < 0 ? plain_number(on) : on ? (struct roce_text){"on"} : (struct roce_text){"off"};
}

static void add_settings(struct sheet *sheet, const struct roce_connection *connection)
{
    const struct roce_end *a = &connection->ends[0];
    const struct roce_end *b = &connection->ends[1];
    bool is_iwarp = connection->transport == ROCE_TRANSPORT_IWARP;

    add_known(sheet, "QP", qp_text, a->qpn, b->qpn);
    add_known(sheet, is_iwarp ? "TCP port" : "UDP source port", plain_number, a->source_port,
              b->source_port);
    add_known(sheet, "First PSN", plain_number, a->first_psn, b->first_psn);
    add_known(sheet, "DSCP", plain_number, a->dscp, b->dscp);
    add_known(sheet, "Priority", plain_number, a->priority, b->priority);
    add_known(sheet, "ECN", switch_text, a->ecn_capable, b->ecn_capable);
    add_known(sheet, "CNP delay", roce_duration_text, a->cnp_delay_ns, b->cnp_delay_ns);
    add_known(sheet, "Rate before CNP", roce_rate_text, a->rate_before_cnp, b->rate_before_cnp);
    add_known(sheet, "Rate after CNP", roce_rate_text, a->rate_after_cnp, b->rate_after_cnp);
}

static void add_setup(struct sheet *sheet, const struct roce_connection *connection)
{
    const struct roce_setup *setup = &connection->setup;
    struct roce_phrase words =
        roce_phrase("by %s", connection->transport == ROCE_TRANSPORT_IWARP ? "MPA" : "CM");

    if (!setup->seen)
        return;
    if (setup->port >= 0)
        words_add(&words, "port %d", setup->port);
    if (setup->retry_count >= 0)
        words_add(&words, "retry count %d", setup->retry_count);
    if (setup->ack_timeout_ns > 0)
        words_add(&words, "ACK timeout %s", roce_duration_text(setup->ack_timeout_ns).text);
    sheet_paragraph(sheet, "Set-up", TEXT_START, INK_PLAIN, "%s", words.text);
}

void draw_figures(struct app *app, struct area area)
{
    const struct roce_connection *connection = &app->focus->connection;
    struct sheet sheet = sheet_start(area, &app->connection.figures);

    add_summary(&sheet, app);
    add_setup(&sheet, connection);
    add_pair(&sheet, "", INK_STRONG, "End A", "End B");
    add_counters(&sheet, connection->ends);
    add_work(&sheet, connection->ends);
    add_time(&sheet, connection);
    sheet_line(&sheet);
    add_settings(&sheet, connection);
    sheet_finish(&sheet);
}
