/* What the applications do: the QPs that they set up, and the messages that they post. */
#include <limits.h>

#include "base/macros.h"
#include "model.h"

#define FIRST_QPN  17
#define FIRST_PORT 0xC000
#define PSN_SPACE  (1U << 24)

uint32_t payload_length(const struct scenario *scenario, const struct packet *packet)
{
    if (packet->type != PACKET_REQUEST && packet->type != PACKET_REPLY)
        return 0;
    const struct message *message = message_at(packet->stream, packet->psn);
    if (message->verb == ROCE_VERB_ATOMIC ||
        (message->verb == ROCE_VERB_READ && packet->type == PACKET_REQUEST))
        return 0;
    return ROCE_MIN(scenario->mtu, message->length - (packet->psn - message->psn) * scenario->mtu);
}

void add_work(const struct scenario *scenario, struct stream *stream, uint32_t psn,
              struct roce_work *work)
{
    const struct message *message = message_at(stream, psn);
    bool sliced = is_sliced(scenario, message);

    if (!sliced && psn + 1 < message_end(message))
        return;
    work[message->verb].messages++;
    work[message->verb].bytes +=
        sliced ? payload_length(scenario, &(struct packet){stream, PACKET_REQUEST, .psn = psn})
               : message->length;
}

static uint32_t draw_length(struct model *model)
{
    uint32_t mtu = model->scenario.mtu;
    uint32_t kind = draw(model, 100);
    if (kind < 3)
        return 0;
    if (kind < 5)
        return 1 + draw(model, LONGEST_MESSAGE * mtu);
    if (kind < 20)
        return mtu * (1 + draw(model, 4));
    return 1 + draw(model, kind < 50 ? SMALL_MTU : 8 * mtu);
}

/* Mostly bursts; sometimes a rest that is longer than the timeout, and must not look like one. */
static int64_t draw_rest(struct model *model)
{
    const struct scenario *scenario = &model->scenario;
    if (percent(model, 3))
        return scenario->timeout_ns * (1 + draw(model, 30)) / 10;
    return percent(model, 30) ? draw(model, 3 * round_trip_ns(scenario)) : 0;
}

static unsigned draw_refusals(struct model *model, const struct message *message)
{
    enum readiness readiness = model->scenario.fault->readiness;
    bool takes_buffer = message->verb == ROCE_VERB_SEND || message->immediate;
    if (readiness == ALWAYS_READY || !takes_buffer || !percent(model, 25))
        return 0;
    return readiness == NEVER_READY ? UINT_MAX : 1 + draw(model, 4);
}

static void post_messages(struct model *model, struct stream *stream)
{
    const struct scenario *scenario = &model->scenario;
    enum roce_verb favourite = draw(model, ROCE_VERB_COUNT);
    unsigned loyalty = percent(model, 25) ? 100 : 20;
    int64_t time_ns = 1 + draw(model, round_trip_ns(scenario));

    for (unsigned i = 0; i < scenario->messages; i++) {
        struct message *message = &stream->messages[i];
        message->verb = percent(model, loyalty) ? favourite : draw(model, ROCE_VERB_COUNT);
        message->length = message->verb == ROCE_VERB_ATOMIC ? 8 : draw_length(model);
        message->psn = stream->psn_count;
        message->psn_count = ROCE_MAX(1, (message->length + scenario->mtu - 1) / scenario->mtu);
        message->immediate = !needs_reply(message) && percent(model, 25);
        message->refusals = draw_refusals(model, message);
        message->posted_ns = time_ns;
        while (stream->psn_count < message_end(message))
            stream->message_of[stream->psn_count++] = (uint8_t)i;
        schedule(model, time_ns, requester_wake, (struct packet){.stream = stream});
        time_ns += draw_rest(model);
    }
}

static uint32_t draw_first_psn(struct model *model, unsigned index)
{
    const uint32_t stride = PSN_SPACE / (2 * MAX_QPS);
    if (model->scenario.psns == PSNS_ZERO)
        return 0;
    /* Only the first QP wraps, so that PSNs still tell the QPs apart. */
    if (model->scenario.psns == PSNS_WRAP && index < 2)
        return PSN_SPACE - 1 - draw(model, 2 * model->scenario.messages);
    return index * stride + draw(model, stride / 2);
}

static uint16_t source_port(const struct scenario *scenario, const struct qp *qp, unsigned host,
                            uint32_t any)
{
    uint64_t label = (uint64_t)qp->number[0] * qp->number[1];
    label ^= label >> 20;
    label = (label ^ label >> 40) % (1 << 20);
    const uint32_t offsets[PORT_STYLE_COUNT] = {
        [PORTS_LINUX] = label % (1 << 14) ^ label >> 14,
        [PORTS_RANDOM] = any,
        [PORTS_OWN_QP] = qp->number[host] * 0x61C88647 >> 18,
    };
    return (uint16_t)(FIRST_PORT + offsets[scenario->ports]);
}

void plan_work(struct model *model)
{
    const struct scenario *scenario = &model->scenario;
    /* Hosts often use the same QP numbers, and not always for the same connection. */
    uint32_t shift = percent(model, 50) ? 0 : draw(model, 1 << 16);
    uint32_t rotation = percent(model, 50) ? 0 : draw(model, scenario->qps);

    for (unsigned i = 0; i < scenario->qps; i++) {
        struct qp *qp = &model->qps[i];
        uint32_t any_port = draw(model, 1 << 14);
        qp->number[0] = FIRST_QPN + i;
        qp->number[1] = FIRST_QPN + shift + (i + rotation) % scenario->qps;
        for (unsigned host = 0; host < 2; host++) {
            struct stream *stream = &qp->streams[host];
            qp->port[host] = source_port(scenario, qp, host, any_port);
            stream->qp = qp;
            stream->host = host;
            stream->first_psn = draw_first_psn(model, 2 * i + host);
            stream->rnr_code = (uint8_t)(scenario->style->hardware ? 1 + draw(model, 16)
                                                                   : (12 + draw(model, 21)) % 32);
            if (host == 0 || scenario->both_ways)
                post_messages(model, stream);
        }
    }
    model->ip_id[0] = (uint16_t)draw(model, 1 << 16);
    model->ip_id[1] = (uint16_t)draw(model, 1 << 16);
}
