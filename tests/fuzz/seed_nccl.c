/* NCCL's traffic, which no capture has: three channels, one of which is always offered late. */
#include "seeds.h"
#include "support/builder.h"

#define CHANNELS   3
#define OPERATIONS 6
#define STEPS      2 /* of an operation */
#define FRAMES     (CHANNELS * OPERATIONS * STEPS * 4)

#define SLOT_SIZE 256
#define ROOM      4096

/* As time_after() reads them: about 2 us, 0.5 ms and 2 ms. */
#define SOON    40
#define LATE    104
#define SILENCE 120

struct traffic {
    FILE *script;
    int64_t now_ns;
    size_t count;
    struct roce_frame frames[FRAMES];
    uint8_t buffers[FRAMES][BUILD_BUFFER_SIZE];
};

/* The sender's lane. The frames make a ring, which the script's hosts cannot. */
static const uint8_t lanes[CHANNELS] = {0, 9, 3};

static void add_frame(struct traffic *traffic, unsigned channel, bool back, uint8_t time,
                      struct build_transport transport)
{
    struct build_path path = {.source = build_host(1 + (channel + back) % CHANNELS),
                              .destination = build_host(1 + (channel + !back) % CHANNELS)};
    struct roce_frame *frame = &traffic->frames[traffic->count];

    transport.dest_qp = 16U + (lanes[channel] ^ back);
    *frame = build_transport(traffic->buffers[traffic->count++], &path, &transport);
    frame->number = traffic->count;
    frame->time_ns = traffic->now_ns = time_after(traffic->now_ns, time);
}

/* With its ACK. Offers go back, and data has an immediate. */
static void add_write(struct traffic *traffic, unsigned channel, bool is_offer, uint8_t time,
                      struct build_transport write)
{
    uint8_t lane = lanes[channel] ^ is_offer;

    write.opcode = OP_WRITE_ONLY + !is_offer;
    write.rkey = WRITE_KEY;
    write.dma_length = write.payload_length;
    add_frame(traffic, channel, is_offer, time, write);
    add_frame(traffic, channel, !is_offer, SOON,
              (struct build_transport){.opcode = OP_ACK, .psn = write.psn, .msn = write.psn + 1});

    WRITE_BYTES(traffic->script, STEP_WRITE, time, lane, !is_offer,
                (uint8_t)(write.virtual_address >> 8), (uint8_t)write.virtual_address,
                (uint8_t)write.payload_length);
    fwrite(write.payload, 1, write.payload_length, traffic->script);
    WRITE_BYTES(traffic->script, STEP_PACKET, SOON, lane ^ 1, OP_ACK, 0, 0, 0, QUIRK_NONE);
}

static uint64_t buffer_of(unsigned channel, unsigned step)
{
    return UINT64_C(1) * ROOM * (1 + channel * STEPS + step % STEPS);
}

static void offer(struct traffic *traffic, unsigned channel, unsigned step, uint8_t time)
{
    /* As in 2.12: the address, the room, the key, a count, the rank and the index. */
    const uint8_t element[32] = {[1] = (uint8_t)(buffer_of(channel, step) >> 8),
                                 [9] = ROOM >> 8,
                                 [12] = WRITE_KEY,
                                 [16] = 1,
                                 [20] = (uint8_t)channel,
                                 [24] = (uint8_t)(step + 1)};

    add_write(traffic, channel, true, time,
              (struct build_transport){.psn = step,
                                       .virtual_address = (uint64_t)step * SLOT_SIZE,
                                       .payload = element,
                                       .payload_length = sizeof element});
}

static void fill(struct traffic *traffic, unsigned channel, unsigned step)
{
    static const uint8_t data[8];

    add_write(traffic, channel, false, SOON,
              (struct build_transport){.psn = step,
                                       .virtual_address = buffer_of(channel, step),
                                       .payload = data,
                                       .payload_length = sizeof data});
}

void write_nccl_seeds(FILE *script, FILE *summary)
{
    static const uint8_t entries[CHANNELS] = {SILENCE, SOON, LATE};
    static struct traffic traffic;

    traffic.script = script;
    traffic.count = 0;
    for (unsigned step = 0; step < OPERATIONS * STEPS; step++) {
        for (unsigned channel = 0; channel < CHANNELS; channel++)
            offer(&traffic, channel, step, step % STEPS ? SOON : entries[channel]);
        for (unsigned channel = 0; channel < CHANNELS; channel++)
            fill(&traffic, channel, step);
    }
    write_summary_lines(summary, traffic.frames, traffic.count, 1);
}
