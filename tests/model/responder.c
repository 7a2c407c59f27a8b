/* The RC responder: executes requests in order and once, and answers them. */
#include "base/macros.h"
#include "model.h"

static void respond(struct model *model, struct packet packet)
{
    struct responder *responder = &packet.stream->responder;
    int64_t time_ns = ROCE_MAX(model->now_ns, responder->free_ns);
    packet.msn = responder->msn;
    responder->free_ns = time_ns + model->scenario.spacing_ns;
    schedule(model, time_ns, link_send, packet);
}

/* Each of these covers all that was executed, and so settles an ACK that was held back. */
static void answer(struct model *model, struct stream *stream, enum packet_type type)
{
    struct responder *responder = &stream->responder;
    responder->ack_owed = false;
    respond(model, (struct packet){.stream = stream,
                                   .type = type,
                                   .psn = responder->expected - (type == PACKET_ACK)});
}

static void send_owed_ack(struct model *model, const struct packet *packet)
{
    if (packet->stream->responder.ack_owed)
        answer(model, packet->stream, PACKET_ACK);
}

static void acknowledge(struct model *model, struct stream *stream)
{
    const struct scenario *scenario = &model->scenario;
    if (!scenario->style->coalesces) {
        answer(model, stream, PACKET_ACK);
    } else if (!stream->responder.ack_owed) {
        stream->responder.ack_owed = true;
        schedule(model, model->now_ns + draw(model, 12 * scenario->spacing_ns), send_owed_ack,
                 (struct packet){.stream = stream});
    }
}

/* Answers a READ or an atomic from `first` on. */
static void reply(struct model *model, struct stream *stream, uint32_t first)
{
    for (uint32_t psn = first; psn < request_end(stream, first); psn++)
        respond(model,
                (struct packet){.stream = stream,
                                .type = PACKET_REPLY,
                                .psn = psn,
                                .restarts = psn == first && model->scenario.style->hardware});
}

/* A SEND takes its receive buffer with its first packet, and a WRITE with its immediate data. */
static bool refuses(struct message *message, uint32_t psn)
{
    uint32_t taker = message->verb == ROCE_VERB_SEND ? message->psn : message_end(message) - 1;
    if (psn != taker || !message->refusals)
        return false;
    message->refusals--;
    return true;
}

/* Returns false if the receiver was not ready for the expected request. */
static bool execute(struct model *model, struct stream *stream)
{
    struct responder *responder = &stream->responder;
    uint32_t psn = responder->expected;
    struct message *message = message_at(stream, psn);

    if (refuses(message, psn)) {
        answer(model, stream, PACKET_RNR_NAK);
        /* Soft-RoCE goes on to send a sequence NAK for the packets behind. */
        responder->nak_sent = model->scenario.style->hardware;
        return false;
    }
    responder->nak_sent = false;
    responder->expected = request_end(stream, psn);
    responder->msn +=
        responder->expected == message_end(message) ||
        (is_sliced(&model->scenario, message) && model->scenario.style->counts_slices);
    if (needs_reply(message)) {
        responder->ack_owed = false;
        reply(model, stream, psn);
    } else if (asks_for_ack(&model->scenario, stream, psn)) {
        acknowledge(model, stream);
    }
    return true;
}

static void report_gap(struct model *model, struct stream *stream)
{
    const struct style *style = model->scenario.style;
    if (stream->responder.nak_sent || style->recovery == PLACE_ANYWHERE)
        return;
    stream->responder.nak_sent = true;
    answer(model, stream, PACKET_SEQUENCE_NAK);
    if (style->cnp_with_nak)
        respond(model, (struct packet){.stream = stream, .type = PACKET_CNP});
}

static void set_held(struct responder *responder, uint32_t psn, bool held)
{
    responder->held_count += held - responder->held[psn];
    responder->held[psn] = held;
}

static void receive_expected(struct model *model, struct stream *stream)
{
    struct responder *responder = &stream->responder;
    do {
        set_held(responder, responder->expected, false);
        if (!execute(model, stream))
            return;
    } while (responder->held_count && responder->held[responder->expected]);
    if (responder->held_count)
        report_gap(model, stream);
}

static void receive_duplicate(struct model *model, struct stream *stream, uint32_t psn)
{
    const struct scenario *scenario = &model->scenario;
    if (needs_reply(message_at(stream, psn)))
        reply(model, stream, psn);
    else if (!scenario->style->hardware || asks_for_ack(scenario, stream, psn))
        acknowledge(model, stream);
}

/* Whichever QP is marked first takes its host's next CNP. */
static void notify(struct model *model, struct stream *stream)
{
    int64_t *next_ns = &model->next_cnp_ns[!stream->host];
    if (model->now_ns < *next_ns)
        return;
    *next_ns = model->now_ns + model->scenario.cnp_interval_ns;
    link_send(model, &(struct packet){.stream = stream, .type = PACKET_CNP});
}

void responder_receive(struct model *model, const struct packet *packet)
{
    struct stream *stream = packet->stream;
    if (packet->marked)
        notify(model, stream);
    if (packet->psn < stream->responder.expected) {
        receive_duplicate(model, stream, packet->psn);
    } else if (packet->psn == stream->responder.expected) {
        receive_expected(model, stream);
    } else {
        set_held(&stream->responder, packet->psn, model->scenario.style->recovery != GO_BACK_N);
        report_gap(model, stream);
    }
}
