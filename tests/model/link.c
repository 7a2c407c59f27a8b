/* The faulty link, and the tap on it. */
#include "model.h"

static const enum packet_class classes[] = {
    [PACKET_REQUEST] = CLASS_REQUEST,  [PACKET_REPLY] = CLASS_REPLY, [PACKET_ACK] = CLASS_ACK,
    [PACKET_SEQUENCE_NAK] = CLASS_NAK, [PACKET_RNR_NAK] = CLASS_NAK, [PACKET_CNP] = CLASS_CNP,
};

static bool hole_takes(const struct model *model, const struct packet *packet)
{
    const struct scenario *scenario = &model->scenario;
    if (!(scenario->fault->swallows & classes[packet->type]))
        return false;
    if (scenario->fault->hole == HOLE_FOR_LARGE_PACKETS)
        return payload_length(scenario, packet) > SMALL_MTU;
    return scenario->fault->hole == HOLE_FROM_THE_START || model->now_ns < model->hole_closes_ns;
}

static bool strikes(struct model *model, unsigned targets, const struct packet *packet)
{
    const struct scenario *scenario = &model->scenario;
    /* ACKs and NAKs are few, and most lost ACKs are covered by the next. */
    unsigned boost = classes[packet->type] & (CLASS_ACK | CLASS_NAK) ? 4 : 1;
    return targets & classes[packet->type] && percent(model, boost * scenario->fault_percent);
}

/* Without a varying IP ID, only a copy that follows closely can be told from a resend. */
static int64_t copy_delay_ns(struct model *model)
{
    return draw(model, model->scenario.style->hardware ? 500 : 100000);
}

static void cross(struct model *model, const struct packet *packet, enum tap_side where,
                  action *arrive)
{
    const struct scenario *scenario = &model->scenario;
    const struct fault *fault = scenario->fault;
    unsigned side = sender_of(packet) ^ (where == AFTER_TAP);
    int64_t time_ns = model->now_ns + scenario->side_ns[side];
    bool is_data = packet->type == PACKET_REQUEST || packet->type == PACKET_REPLY;

    if (fault->both_sides || side == scenario->faulty_side) {
        if (hole_takes(model, packet) || strikes(model, fault->loses, packet)) {
            model->lost[where] += is_data;
            return;
        }
        if (strikes(model, fault->delays, packet)) {
            model->delayed[where] += is_data;
            time_ns += scenario->spacing_ns + 1 + draw(model, 6 * scenario->spacing_ns);
        }
        if (strikes(model, fault->duplicates, packet)) {
            struct packet copy = *packet;
            copy.copy = true;
            schedule(model, time_ns + 1 + copy_delay_ns(model), arrive, copy);
        }
    }
    schedule(model, time_ns, arrive, *packet);
}

static void deliver(struct model *model, const struct packet *packet)
{
    const struct stream *receiver = &packet->stream->qp->streams[!sender_of(packet)];
    if (receiver->requester.fate != ALIVE) /* a QP in the error state discards everything */
        return;
    if (packet->type == PACKET_REQUEST)
        responder_receive(model, packet);
    else
        requester_receive(model, packet);
}

static void capture(struct model *model, const struct packet *packet)
{
    if (!percent(model, model->scenario.capture_drop_percent))
        events_append(&model->captured,
                      (struct event){.time_ns = model->now_ns, .packet = *packet});
}

static void pass_tap(struct model *model, const struct packet *packet)
{
    capture(model, packet);
    /* A mirror copies every packet twice, or only some. */
    if (model->scenario.mirror_duplicates && percent(model, model->scenario.seed % 2 ? 100 : 10)) {
        struct packet copy = *packet;
        copy.copy = true;
        schedule(model, model->now_ns + copy_delay_ns(model), capture, copy);
    }
    cross(model, packet, AFTER_TAP, deliver);
}

static void open_hole(struct model *model)
{
    const struct scenario *scenario = &model->scenario;
    if (scenario->fault->hole == HOLE_FOR_GOOD)
        model->hole_closes_ns = INT64_MAX;
    else if (scenario->fault->hole == HOLE_FOR_A_WHILE) /* up to all retries but the last */
        model->hole_closes_ns =
            model->now_ns + scenario->timeout_ns * (1 + draw(model, 10 * RETRY_COUNT - 5)) / 10;
}

void link_send(struct model *model, const struct packet *packet)
{
    struct packet sent = *packet;
    if (!model->scenario.constant_ip_id)
        sent.ip_id = model->ip_id[sender_of(packet)]++;
    if (model->scenario.mark_percent && packet->type == PACKET_REQUEST)
        sent.marked = percent(model, model->scenario.mark_percent);
    if (model->departures++ == model->scenario.hole_after)
        open_hole(model);
    cross(model, &sent, BEFORE_TAP, pass_tap);
}
