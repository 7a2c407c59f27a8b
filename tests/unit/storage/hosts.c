#include "hosts.h"

struct end host, target;
uint8_t capsule[MTU];

void open_queue(void)
{
    struct qps pair = qps(1000, 2000, linux_port(1000, 2000));

    scene_setup();
    host = (struct end){pair.out, 100, 0};
    target = (struct end){pair.back, 900000, 0};
}

const uint8_t *command(uint8_t opcode, uint16_t id, uint32_t length)
{
    memset(capsule, 0, sizeof capsule);
    capsule[0] = opcode;
    capsule[1] = 0x40;
    roce_put_le16(capsule + 2, id);
    capsule[4] = opcode <= READ;
    roce_put_le32(capsule + 32, length);
    roce_put_le32(capsule + 35, id);
    capsule[39] = 0x40;
    return capsule;
}

const uint8_t *completion(uint16_t id, uint16_t status)
{
    memset(capsule, 0, sizeof capsule);
    roce_put_le16(capsule + 12, id);
    roce_put_le16(capsule + 14, (uint16_t)(status << 1));
    return capsule;
}

void request(struct end *end, struct build_transport transport)
{
    transport.psn = end->psn++;
    play(&end->way, transport);
}

void send_only(struct end *end, const uint8_t *bytes, uint32_t size)
{
    end->messages++;
    request(end, (struct build_transport){OP_SEND_ONLY, .payload_length = size, .payload = bytes});
}

void acknowledge(const struct end *end)
{
    ack(end == &host ? &target.way : &host.way, end->psn - 1, end->messages);
}

void submit(uint8_t opcode, uint16_t id, uint32_t length)
{
    send_only(&host, command(opcode, id, length), 64);
    acknowledge(&host);
}

void complete(uint16_t id, uint16_t status)
{
    send_only(&target, completion(id, status), 16);
    acknowledge(&target);
}

void warm_up(uint8_t opcode)
{
    for (uint16_t id = 0; id < 4; id++) {
        submit(opcode, id, 0);
        complete(id, 0);
    }
}

const struct roce_storage_queue *queue(void)
{
    cr_assert_eq(result()->queue_count, 1);
    return &result()->queues[0];
}

void expect_split(enum roce_command_kind kind, int64_t wait_us, int64_t transfer_us)
{
    const struct roce_latency *times = queue()->work[kind].times;

    cr_expect(times[ROCE_SPAN_WAIT].max_ns == wait_us * US &&
                  times[ROCE_SPAN_TRANSFER].max_ns == transfer_us * US &&
                  times[ROCE_SPAN_LATENCY].max_ns == (wait_us + transfer_us) * US,
              "%s waits %ld ns and transfers %ld ns", roce_command_kind_name(kind),
              (long)times[ROCE_SPAN_WAIT].max_ns, (long)times[ROCE_SPAN_TRANSFER].max_ns);
}

void go_on(int64_t ns)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    pass(ns);
    play_frame(build_ethernet(buffer, &host.way.path, 0x0806, NULL, 28));
}
