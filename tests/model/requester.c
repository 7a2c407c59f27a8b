/* The RC requester: sends within a window, and sends again after a NAK or a timeout. */
#include "base/macros.h"
#include "model.h"

static action send_next, check_timer;

/* In steps of 10 us: 1, 2, 3, 4, 6, 8, 12 and so on, with code 0 as the 32nd. */
static int64_t rnr_wait_ns(unsigned code)
{
    unsigned step = code ? code : 32;
    return step == 1 ? 10000 : INT64_C(10000) * (2 + step % 2) << (step / 2 - 1);
}

static void restart_timer(struct model *model, struct stream *stream)
{
    struct requester *requester = &stream->requester;
    requester->deadline_ns = model->now_ns + model->scenario.timeout_ns + requester->backoff_ns;
    if (!requester->timer_scheduled)
        schedule(model, requester->deadline_ns, check_timer, (struct packet){.stream = stream});
    requester->timer_scheduled = true;
}

void requester_wake(struct model *model, const struct packet *packet)
{
    struct requester *requester = &packet->stream->requester;
    if (!requester->send_scheduled)
        schedule(model, ROCE_MAX(model->now_ns, requester->free_ns), send_next, *packet);
    requester->send_scheduled = true;
}

static void send_request(struct model *model, struct stream *stream, uint32_t psn)
{
    struct requester *requester = &stream->requester;
    link_send(model, &(struct packet){.stream = stream,
                                      .type = PACKET_REQUEST,
                                      .psn = psn,
                                      .resend = psn < requester->fresh,
                                      .timeout = requester->timed_out});
    requester->timed_out = false;
    requester->fresh = ROCE_MAX(requester->fresh, request_end(stream, psn));
    requester->free_ns = model->now_ns + model->scenario.spacing_ns;
    if (!requester->deadline_ns)
        restart_timer(model, stream);
}

static void send_next(struct model *model, const struct packet *packet)
{
    struct stream *stream = packet->stream;
    struct requester *requester = &stream->requester;
    uint32_t psn = ROCE_MAX(requester->next, requester->oldest);

    requester->send_scheduled = false;
    if (requester->fate != ALIVE || model->now_ns < requester->rnr_until_ns ||
        psn == stream->psn_count || psn - requester->oldest >= model->scenario.window ||
        message_at(stream, psn)->posted_ns > model->now_ns)
        return;
    send_request(model, stream, psn);
    requester->next = request_end(stream, psn);
    requester_wake(model, packet);
}

static bool spend_retry(const struct model *model, struct requester *requester)
{
    if (requester->retries++ == model->scenario.retry_count)
        requester->fate = RETRIES_EXCEEDED;
    return requester->fate == ALIVE;
}

static void go_back(struct requester *requester)
{
    requester->next = requester->oldest;
    requester->retrying = true;
    requester->deadline_ns = 0;
}

/* By up to 2.7 times a step, and sometimes not at all. */
static void back_off(struct model *model, struct requester *requester)
{
    const struct scenario *scenario = &model->scenario;
    int64_t wait_ns = (scenario->timeout_ns + requester->backoff_ns) * (10 + draw(model, 18)) / 10;

    requester->backoff_ns = ROCE_MIN(wait_ns, scenario->longest_timeout_ns) - scenario->timeout_ns;
}

static void check_timer(struct model *model, const struct packet *packet)
{
    struct requester *requester = &packet->stream->requester;
    if (requester->deadline_ns > model->now_ns) {
        schedule(model, requester->deadline_ns, check_timer, *packet);
        return;
    }
    requester->timer_scheduled = false;
    if (requester->deadline_ns && requester->fate == ALIVE && spend_retry(model, requester)) {
        requester->timeouts++;
        requester->timed_out = true;
        if (model->scenario.style->backs_off)
            back_off(model, requester);
        go_back(requester);
        requester_wake(model, packet);
    }
}

/* Completes messages in order. Progress refills both retry counts. */
static void retire(struct model *model, struct stream *stream)
{
    struct requester *requester = &stream->requester;
    uint32_t before = requester->oldest;
    while (requester->oldest < requester->fresh && requester->done[requester->oldest])
        add_work(&model->scenario, stream, requester->oldest++, requester->completed);
    if (requester->oldest == before)
        return;
    requester->retries = requester->rnr_retries = 0;
    requester->retrying = false;
    requester->deadline_ns = requester->backoff_ns = 0;
    if (requester->oldest < requester->fresh && model->now_ns >= requester->rnr_until_ns)
        restart_timer(model, stream);
}

/* Takes in all that a response confirms. Returns false if it skipped a reply: an implied NAK. */
static bool confirm(struct model *model, const struct packet *packet)
{
    struct stream *stream = packet->stream;
    struct requester *requester = &stream->requester;
    bool any_order = model->scenario.style->recovery == PLACE_ANYWHERE;
    uint32_t end = packet->psn + (packet->type == PACKET_ACK);
    bool skipped = false;

    for (uint32_t psn = requester->oldest; psn < end && !skipped; psn++) {
        if (needs_reply(message_at(stream, psn)))
            skipped = !any_order;
        else
            requester->done[psn] = true;
    }
    if (packet->type == PACKET_REPLY && !skipped)
        requester->done[packet->psn] = true;
    retire(model, stream);
    return !skipped;
}

static void obey_rnr_nak(struct model *model, const struct packet *packet)
{
    struct requester *requester = &packet->stream->requester;
    if (model->scenario.fault->readiness == NEVER_READY && requester->rnr_retries++ == 6) {
        requester->fate = RNR_RETRIES_EXCEEDED;
        return;
    }
    go_back(requester);
    requester->rnr_until_ns = model->now_ns + rnr_wait_ns(packet->stream->rnr_code);
    schedule(model, requester->rnr_until_ns, requester_wake, *packet);
}

static void obey_sequence_nak(struct model *model, const struct packet *packet, bool in_step)
{
    struct requester *requester = &packet->stream->requester;
    if (!spend_retry(model, requester))
        return;
    requester->naks_obeyed++;
    if (model->scenario.style->recovery == SELECTIVE_REPEAT && in_step)
        send_request(model, packet->stream, packet->psn);
    else
        go_back(requester);
}

static void obey_implied_nak(struct model *model, const struct packet *packet)
{
    struct stream *stream = packet->stream;
    struct requester *requester = &stream->requester;
    /* Soft-RoCE does not act on a gap within one READ's responses. */
    bool waits = !model->scenario.style->hardware && packet->type == PACKET_REPLY &&
                 message_at(stream, packet->psn) == message_at(stream, requester->oldest);
    if (!waits && !requester->retrying && spend_retry(model, requester))
        go_back(requester);
}

void requester_receive(struct model *model, const struct packet *packet)
{
    struct requester *requester = &packet->stream->requester;
    if (packet->type == PACKET_CNP || packet->psn < requester->oldest)
        return;
    bool in_step = confirm(model, packet);
    if (model->now_ns < requester->rnr_until_ns)
        return;

    if (packet->type == PACKET_RNR_NAK)
        obey_rnr_nak(model, packet);
    else if (packet->type == PACKET_SEQUENCE_NAK)
        obey_sequence_nak(model, packet, in_step);
    else if (!in_step)
        obey_implied_nak(model, packet);
    requester_wake(model, packet);
}
