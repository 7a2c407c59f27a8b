#include "model/focus.h"

#include <stdlib.h>

static void read_engine(struct focus *focus, const struct sample *sample,
                        const struct roce_session *session)
{
    const struct roce_engine *engine = roce_session_engine_of(session, focus->flow);
    const struct row *merged = sample->diagnosis->merged ? sample_row(sample, focus->flow) : NULL;

    focus->found = roce_engine_connection(engine, focus->flow, &focus->connection);
    if (merged)
        roce_snapshot_connection(sample->snapshot, (size_t)(merged - sample->rows),
                                 &focus->connection);
    for (size_t end = 0; focus->found && end < 2; end++)
        for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++)
            roce_engine_histogram(roce_session_engine_of(session, focus->connection.flows[end]),
                                  focus->connection.flows[end], kind,
                                  &focus->histograms[end][kind]);
}

/* Addresses decide where they can, since a CM message has the flow that it manages. */
static uint8_t sender_of(const struct roce_connection *connection, const struct roce_packet *packet,
                         roce_flow flow)
{
    if (roce_address_equal(&packet->source, &packet->destination))
        return flow != connection->flows[0];
    return !roce_address_equal(&packet->source, &connection->ends[0].address);
}

static void find_extent(struct focus *focus)
{
    focus->first_ns = ROCE_TIME_MAX;
    for (size_t i = 0; i < focus->recording->count; i++) {
        const struct roce_recorded_frame *recorded = &focus->recording->frames[i];
        focus->has_psns |= recorded->verdict.relative_psn >= 0;
        focus->first_ns = ROCE_MIN(focus->first_ns, recorded->frame.time_ns);
        focus->last_ns = ROCE_MAX(focus->last_ns, recorded->frame.time_ns);
    }
}

static void read_steps(struct focus *focus, struct roce_decode_options decode)
{
    int64_t bytes_sent[2] = {0};
    size_t counts[2] = {0};

    decode.skip_crc = true;
    for (size_t i = 0; i < focus->recording->count; i++) {
        const struct roce_verdict *verdict = &focus->recording->frames[i].verdict;
        struct step *step = &focus->steps[i];
        struct roce_packet packet;

        roce_decode(&decode, &focus->recording->frames[i].frame, &packet);
        bool answers = packet.kind == ROCE_KIND_TRANSPORT &&
                       roce_opcodes[packet.opcode].traits & (ROCE_OP_RESPONSE | ROCE_OP_CNP);
        step->sender = sender_of(&focus->connection, &packet, verdict->flow);
        step->owner = answers ? !step->sender : step->sender;
        step->is_receipt = answers && packet.payload_length == 0;
        if (focus->has_psns) {
            step->position = verdict->relative_psn;
        } else if (packet.payload_length == 0 || roce_has_header(&packet, ROCE_HEADER_MAD)) {
            step->position = ROCE_UNKNOWN;
        } else {
            if (!(verdict->flags & (ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_DUPLICATE)))
                bytes_sent[step->owner] += packet.payload_length;
            step->position = bytes_sent[step->owner];
        }
        counts[step->owner] += step->position >= 0;
    }
    focus->busier_end = counts[1] > counts[0];
}

/* Sees every frame that the ring has kept, until the limit is reached. */
static bool belongs(const void *context, const struct roce_recorded_frame *recorded)
{
    struct focus *focus = *(struct focus *const *)context;
    const struct roce_connection *connection = &focus->connection;
    roce_flow flow = recorded->verdict.flow;

    if (recorded->frame.number <= connection->first_frame)
        focus->start_is_gone = false;
    return flow && (flow == connection->flows[0] || flow == connection->flows[1]);
}

static bool read_packets(struct focus *focus, struct roce_session *session,
                         const struct roce_decode_options *decode, size_t limit)
{
    struct roce_recent_query query = {.limit = limit, .wanted = belongs, .context = &focus};

    focus->start_is_gone = true;
    focus->recording = roce_session_recent(session, &query);
    if (!focus->recording)
        return false;
    focus->steps = calloc(focus->recording->count + 1, sizeof *focus->steps);
    if (!focus->steps)
        return false;
    find_extent(focus);
    read_steps(focus, *decode);
    focus->is_limited = focus->recording->count >= limit;
    return true;
}

struct focus *focus_take(struct roce_session *session, const struct sample *sample, roce_flow flow,
                         const struct roce_decode_options *decode, size_t limit)
{
    struct focus *focus = calloc(1, sizeof *focus);
    if (!focus)
        return NULL;
    focus->flow = flow;

    roce_session_lock(session);
    read_engine(focus, sample, session);
    roce_session_unlock(session);
    if (!focus->found)
        return focus;

    /* Some findings are drawn only when a snapshot is taken. */
    const struct row *row = sample_row(sample, focus->connection.flows[0]);
    if (row) {
        focus->connection.findings = row->findings;
        focus->connection.severity = row->severity;
    }
    if (read_packets(focus, session, decode, limit))
        return focus;
    focus_free(focus);
    return NULL;
}

void focus_free(struct focus *focus)
{
    if (!focus)
        return;
    roce_recording_free(focus->recording);
    free(focus->steps);
    free(focus);
}

size_t focus_find_frame(const struct focus *focus, uint64_t number)
{
    size_t low = 0;
    size_t high = ROCE_MAX(focus->recording->count, 1) - 1;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (focus->recording->frames[middle].frame.number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
