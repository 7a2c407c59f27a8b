/* From FPDUs to completed messages. */
#include <stdlib.h>

#include "stream.h"

#define FIRST_REQUESTS 4

/* An FPDU, and the chunk in which it ends. */
struct arrival {
    struct step *step;
    struct half *half;
    const struct roce_fpdu *fpdu;
    const struct chunk *chunk;
    bool damaged;
};

static void complete(const struct arrival *arrival, struct half *requester, enum roce_verb verb,
                     uint64_t bytes)
{
    step_complete(arrival->step, requester, requester->work->completed, verb, bytes);
}

static void tell(const struct arrival *arrival, struct half *half, struct message_event event)
{
    event.place.position = chunk_end(arrival->chunk) - 1;
    event.place.has_position = half == arrival->half;
    arrival->step->shard->listeners->on_message(arrival->step, half, &event);
}

static bool is_current(const struct arrival *arrival)
{
    return arrival->chunk->frame == arrival->step->frame && !arrival->chunk->is_hole;
}

/* Returns the bytes so far. Those in FPDUs that the capture lacks show in the offsets. */
static uint64_t extend(struct transfer *transfer, const struct arrival *arrival)
{
    const struct roce_fpdu *fpdu = arrival->fpdu;
    uint64_t missed = fpdu->offset - transfer->next_offset;

    if (transfer->open && transfer->stag == fpdu->stag &&
        missed <= stream_of(arrival->half)->framer.skipped)
        transfer->bytes += missed;
    else if (!transfer->open || stream_of(arrival->half)->framer.skipped)
        transfer->bytes = 0;
    transfer->bytes += fpdu->data_length;
    transfer->open = !fpdu->last;
    transfer->stag = fpdu->stag;
    transfer->next_offset = fpdu->offset + fpdu->data_length;
    return transfer->bytes;
}

static struct moment start_of(const struct arrival *arrival)
{
    const struct reading *reading = &stream_of(arrival->half)->framer.reading;

    return (struct moment){reading->time_ns, reading->frame};
}

static struct moment end_of(const struct arrival *arrival)
{
    return (struct moment){arrival->chunk->time_ns, arrival->chunk->frame};
}

static void tell_of_transfer(const struct arrival *arrival, struct half *requester, uint32_t stag,
                             uint64_t offset, struct moment when, unsigned edges)
{
    if (requester->watch && !arrival->damaged)
        tell(arrival, requester,
             (struct message_event){MESSAGE_TRANSFER, when, .address = offset, .key = stag,
                                    .edges = edges});
}

static void tell_of_send(const struct arrival *arrival)
{
    const struct roce_fpdu *fpdu = arrival->fpdu;
    const struct roce_fpdu_reader *reader = &stream_of(arrival->half)->framer.reading.reader;
    struct roce_message message = {
        .bytes = reader->head + fpdu->ddp_end,
        .captured = ROCE_MIN((uint32_t)(reader->held - fpdu->ddp_end), fpdu->data_length),
        .length = fpdu->data_length,
        .whole = fpdu->last,
    };

    if (!fpdu->offset)
        tell(arrival, arrival->half,
             (struct message_event){MESSAGE_SEND, start_of(arrival), .content = message});
    if (fpdu->last)
        tell(arrival, arrival->half,
             (struct message_event){MESSAGE_SEND_ENDS, .when = end_of(arrival)});
}

static void on_write(const struct arrival *arrival)
{
    const struct roce_fpdu *fpdu = arrival->fpdu;
    struct transfer *write = &stream_of(arrival->half)->messages.write;

    if (!write->open)
        tell_of_transfer(arrival, arrival->half, fpdu->stag, fpdu->offset, start_of(arrival),
                         ROCE_OP_FIRST);
    if (fpdu->last)
        tell_of_transfer(arrival, arrival->half, fpdu->stag, fpdu->offset, end_of(arrival),
                         ROCE_OP_LAST);

    uint64_t bytes = extend(write, arrival);

    if (fpdu->last)
        complete(arrival, arrival->half, ROCE_VERB_WRITE, bytes);
}

static void on_send(const struct arrival *arrival)
{
    const struct roce_fpdu *fpdu = arrival->fpdu;

    if (arrival->half->watch && !arrival->damaged)
        tell_of_send(arrival);
    if (fpdu->last)
        complete(arrival, arrival->half, ROCE_VERB_SEND, fpdu->offset + fpdu->data_length);
}

static struct request *request_at(const struct messages *messages, uint32_t index)
{
    return &messages->requests[(messages->first_request + index) % messages->request_capacity];
}

static void drop_requests(struct messages *messages, uint32_t count)
{
    messages->first_request = (messages->first_request + count) % messages->request_capacity;
    messages->request_count -= count;
}

void messages_release(struct shard *shard, struct messages *messages)
{
    shard->stream_reads -= messages->request_capacity;
    free(messages->requests);
}

static bool grow(struct shard *shard, struct messages *messages)
{
    uint32_t capacity = ROCE_MAX(2 * messages->request_capacity, FIRST_REQUESTS);

    if (capacity > STREAM_READS || shard->stream_reads + capacity > SHARD_STREAM_READS)
        return false;

    struct request *requests = calloc(capacity, sizeof *requests);

    if (!shard_check(shard, requests))
        return false;
    for (uint32_t i = 0; i < messages->request_count; i++)
        requests[i] = *request_at(messages, i);
    messages_release(shard, messages);
    shard->stream_reads += capacity;
    messages->requests = requests;
    messages->request_capacity = capacity;
    messages->first_request = 0;
    return true;
}

static bool make_room(struct shard *shard, struct messages *messages)
{
    if (messages->request_count < messages->request_capacity || grow(shard, messages))
        return true;
    shard->over_limit[ROCE_LIMIT_REQUESTS]++;
    if (!messages->request_count)
        return false;
    drop_requests(messages, 1);
    return true;
}

static void on_request(const struct arrival *arrival)
{
    const struct roce_fpdu *fpdu = arrival->fpdu;
    struct messages *messages = &stream_of(arrival->half)->messages;
    uint8_t verb = roce_rdmap_types[fpdu->opcode].verb;

    if (!fpdu->has_rdmap_header || !make_room(arrival->step->shard, messages))
        return;
    *request_at(messages, messages->request_count++) = (struct request){
        .frame = arrival->chunk->frame,
        .time_ns = arrival->chunk->time_ns,
        .sink_offset = fpdu->sink_offset,
        .key = verb == ROCE_VERB_READ ? fpdu->sink_stag : fpdu->request_id,
        .source_stag = fpdu->source_stag,
        .source_offset = fpdu->source_offset,
        .size = fpdu->read_size,
        .verb = verb,
    };
    tell_of_transfer(arrival, arrival->half, fpdu->source_stag, fpdu->source_offset,
                     end_of(arrival), ROCE_OP_FIRST);
}

static bool answers(const struct roce_fpdu *fpdu, const struct request *request)
{
    uint64_t end = fpdu->offset + fpdu->data_length - request->sink_offset;

    if (request->verb != roce_rdmap_types[fpdu->opcode].verb)
        return false;
    if (request->verb == ROCE_VERB_ATOMIC)
        return request->key == fpdu->request_id;
    return request->key == fpdu->stag &&
           (fpdu->last ? end == request->size : end && end <= request->size);
}

/* Responses come in the order of their requests, so those before the one answered are over. */
static const struct request *find_request(struct messages *messages, const struct roce_fpdu *fpdu)
{
    for (uint32_t i = 0; i < messages->request_count; i++) {
        if (answers(fpdu, request_at(messages, i))) {
            drop_requests(messages, i);
            return request_at(messages, 0);
        }
    }
    return NULL;
}

static int64_t sample(const struct arrival *arrival, const struct request *request)
{
    struct samples *samples = &arrival->half->peer->work->latency[ROCE_LATENCY_READ];
    int64_t latency = elapsed(request->time_ns, arrival->chunk->time_ns);

    if (arrival->chunk->is_hole || arrival->chunk->time_ns < request->time_ns)
        return ROCE_UNKNOWN;
    shard_check(arrival->step->shard, samples_add(samples, latency));
    return latency;
}

static void on_response(const struct arrival *arrival)
{
    const struct roce_fpdu *fpdu = arrival->fpdu;
    struct half *requester = arrival->half->peer;
    struct messages *asked = &stream_of(requester)->messages;
    enum roce_verb verb = roce_rdmap_types[fpdu->opcode].verb;
    uint64_t bytes = verb == ROCE_VERB_READ
                         ? extend(&stream_of(arrival->half)->messages.response, arrival)
                         : sizeof(uint64_t);

    if (asked->skips_response) {
        asked->skips_response = false;
        if (!bytes)
            return;
    }

    const struct request *request = find_request(asked, fpdu);
    int64_t latency = request && fpdu->last ? sample(arrival, request) : ROCE_UNKNOWN;

    if (request && is_current(arrival))
        step_relate(arrival->step, arrival->half, ROCE_RELATION_ANSWERS, request->frame, latency);
    if (!fpdu->last)
        return;
    complete(arrival, requester, verb, request && verb == ROCE_VERB_READ ? request->size : bytes);
    if (!request)
        return;
    tell_of_transfer(arrival, requester, request->source_stag, request->source_offset,
                     end_of(arrival), ROCE_OP_LAST);
    drop_requests(asked, 1);
}

static void on_terminate(const struct arrival *arrival)
{
    if (is_current(arrival))
        arrival->step->flags |= ROCE_VERDICT_TERMINATE;
    raise_terminate(arrival->step, arrival->half, arrival->fpdu, arrival->chunk);
}

static bool is_ready_signal(struct messages *messages, const struct roce_fpdu *fpdu)
{
    bool expected = messages->signals_ready;

    messages->signals_ready = false;
    if (!expected || fpdu->data_length || fpdu->read_size || fpdu->opcode > ROCE_RDMAP_SEND)
        return false;
    messages->skips_response = fpdu->opcode == ROCE_RDMAP_READ_REQUEST;
    return true;
}

void messages_feed(struct step *step, struct half *half, const struct roce_fpdu *fpdu,
                   const struct chunk *chunk, bool damaged)
{
    /* Immediate Data is how iWARP ends a WRITE with immediate, and is no message of its own. */
    static void (*const handlers[ROCE_RDMAP_OPCODES])(const struct arrival *) = {
        [ROCE_RDMAP_WRITE] = on_write,
        [ROCE_RDMAP_READ_REQUEST] = on_request,
        [ROCE_RDMAP_READ_RESPONSE] = on_response,
        [ROCE_RDMAP_SEND] = on_send,
        [ROCE_RDMAP_SEND_INVALIDATE] = on_send,
        [ROCE_RDMAP_SEND_SOLICITED] = on_send,
        [ROCE_RDMAP_SEND_SOLICITED_INVALIDATE] = on_send,
        [ROCE_RDMAP_TERMINATE] = on_terminate,
        [ROCE_RDMAP_ATOMIC_REQUEST] = on_request,
        [ROCE_RDMAP_ATOMIC_RESPONSE] = on_response,
    };

    /* The damage may be in the header, and must not conjure up a message. */
    if (damaged && !roce_fpdu_is_regular(&stream_of(half)->framer.reading.reader, fpdu))
        return;
    if (handlers[fpdu->opcode] && !is_ready_signal(&stream_of(half)->messages, fpdu))
        handlers[fpdu->opcode](&(struct arrival){step, half, fpdu, chunk, damaged});
}
