#include "evidence.h"

#include "base/macros.h"

struct observer {
    const struct scenario *scenario;
    struct stream *stream;
    struct evidence evidence;
    uint32_t highest;  /* the end of the furthest request */
    uint32_t answered; /* the end of the furthest ACK or reply */
    int64_t last_ns;
    bool refused; /* by an RNR NAK, since the last resend of the refused packet */
    uint32_t refused_psn;
    bool seen[MAX_PSNS];
    bool named_by_nak[MAX_PSNS];
};

static void observe_request(struct observer *observer, const struct packet *packet, int64_t time_ns)
{
    struct evidence *evidence = &observer->evidence;
    bool again = observer->seen[packet->psn];
    bool behind = packet->psn < observer->highest;
    /*
     * A resend whose original was lost before the tap looks new unless a later packet has passed.
     * Where packets also come late, either kind can fill a hole that a NAK has named.
     */
    bool proven = again || (packet->resend && behind && !observer->scenario->fault->delays);
    bool possible = again || packet->resend || observer->named_by_nak[packet->psn];
    evidence->marks += packet->marked;
    evidence->resends.least += proven;
    evidence->resends.most += possible;

    /* The timer also runs out while newer messages flow, and then no silence gives it away. */
    bool after_silence = time_ns - observer->last_ns > observer->scenario->timeout_ns / 2;
    /* An RNR NAK that is lost after the tap leaves what looks like a longer wait than it asked. */
    if (packet->timeout && proven && after_silence && !observer->refused) {
        evidence->timeouts.least++;
        evidence->final_timeouts += packet->psn == observer->stream->requester.oldest;
    }
    if (packet->timeout || !packet->resend)
        evidence->ends_ignoring_responses = packet->timeout && packet->psn < observer->answered;
    if (packet->psn == observer->refused_psn)
        observer->refused = false;
    if (evidence->requests++ == 0)
        evidence->first_psn_missed = packet->psn > 0;
    observer->seen[packet->psn] = true;
    observer->highest = ROCE_MAX(observer->highest, request_end(observer->stream, packet->psn));
}

static void observe_response(struct observer *observer, const struct packet *packet)
{
    struct evidence *evidence = &observer->evidence;
    uint32_t stuck_at = observer->stream->requester.oldest;
    evidence->responses++;
    evidence->sequence_naks += packet->type == PACKET_SEQUENCE_NAK;
    evidence->rnr_naks += packet->type == PACKET_RNR_NAK;
    if (packet->type == PACKET_SEQUENCE_NAK)
        observer->named_by_nak[packet->psn] = true;
    if (packet->type == PACKET_RNR_NAK) {
        observer->refused = true;
        observer->refused_psn = packet->psn;
    }
    if (packet->type == PACKET_ACK || packet->type == PACKET_REPLY) {
        evidence->final_responses += packet->psn >= stuck_at;
        observer->answered = ROCE_MAX(observer->answered, packet->psn + 1);
    }
}

struct evidence gather_evidence(const struct model *model, struct stream *stream)
{
    struct observer observer = {.scenario = &model->scenario, .stream = stream};
    for (size_t i = 0; i < model->captured.count; i++) {
        const struct event *event = &model->captured.items[i];
        const struct packet *packet = &event->packet;
        if (packet->stream != stream)
            continue;
        if (packet->copy)
            observer.evidence.copies++;
        else if (packet->type == PACKET_REQUEST)
            observe_request(&observer, packet, event->time_ns);
        else if (packet->type == PACKET_CNP)
            observer.evidence.cnps++;
        else
            observe_response(&observer, packet);
        observer.last_ns = event->time_ns;
    }
    observer.evidence.timeouts.most = stream->requester.timeouts;
    return observer.evidence;
}

bool qps_are_distinct(const struct model *model)
{
    const struct scenario *scenario = &model->scenario;
    if (scenario->qps == 1 || scenario->psns != PSNS_ZERO)
        return true;
    /* A port that comes from the sender's own QP says nothing about the other direction. */
    if (scenario->ports == PORTS_OWN_QP)
        return false;
    for (unsigned i = 0; i < scenario->qps; i++)
        for (unsigned j = 0; j < i; j++)
            if (model->qps[i].port[0] == model->qps[j].port[0])
                return false;
    return true;
}
