#include "scene.h"
#include "report/wording.h"

#include <string.h>

struct scene scene;

void scene_setup(void)
{
    scene = (struct scene){.now_ns = 1700000000 * (1000 * MS), .ip_ids = {100, 20000}};
    roce_engine_default_options(&scene.options);
}

void scene_teardown(void)
{
    roce_snapshot_free(scene.snapshot);
    roce_engine_destroy(scene.engine);
}

struct qps qps(uint32_t a, uint32_t b, uint16_t port)
{
    struct build_path path = {
        .source = build_host(1), .destination = build_host(2), .source_port = port};

    return (struct qps){{path, b}, {build_reverse(&path), a}};
}

uint16_t linux_port(uint32_t a, uint32_t b)
{
    uint64_t product = (uint64_t)a * b;

    product ^= product >> 20;
    product ^= product >> 40;
    product %= 1 << 20;
    return (uint16_t)(0xC000 + (product % (1 << 14) ^ product / (1 << 14)));
}

void pass(int64_t ns)
{
    scene.now_ns += ns;
}

struct build_path stamped(const struct build_path *path)
{
    struct build_path copy = *path;

    if (!scene.constant_ip_id && !copy.ip_id)
        copy.ip_id = ++scene.ip_ids[path->source.bytes[15] % 2];
    return copy;
}

uint32_t play_frame(struct roce_frame frame)
{
    struct roce_packet packet;

    if (!scene.engine) {
        scene.engine = roce_engine_create(&scene.options);
        cr_assert_not_null(scene.engine);
        cr_assert(roce_engine_subscribe(scene.engine, &scene.subscriber));
    }
    frame.time_ns = scene.now_ns += US;
    frame.number = ++scene.frames;
    roce_decode(&(struct roce_decode_options){0}, &frame, &packet);
    roce_engine_feed(scene.engine, &packet, scene.asks_no_verdict ? NULL : &scene.verdict);
    return scene.verdict.flags;
}

uint32_t play(const struct way *way, struct build_transport transport)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct build_path path = stamped(&way->path);

    transport.dest_qp = way->qp;
    transport.psn &= 0xFFFFFF;
    return play_frame(build_transport(buffer, &path, &transport));
}

uint32_t write_only(const struct way *way, uint32_t psn, uint32_t size)
{
    return play(
        way, (struct build_transport){
                 .opcode = OP_WRITE_ONLY, .psn = psn, .dma_length = size, .payload_length = size});
}

uint32_t ack(const struct way *way, uint32_t psn, uint32_t msn)
{
    return play(way, (struct build_transport){
                         .opcode = OP_ACK, .psn = psn, .syndrome = SYNDROME_ACK, .msn = msn});
}

uint32_t nak(const struct way *way, uint32_t psn, uint8_t syndrome)
{
    return play(way, (struct build_transport){.opcode = OP_ACK, .psn = psn, .syndrome = syndrome});
}

uint32_t read_request(const struct way *way, uint32_t psn, uint32_t length)
{
    return play(
        way, (struct build_transport){.opcode = OP_READ_REQUEST, .psn = psn, .dma_length = length});
}

void play_cm(const struct way *way, struct roce_cm cm)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct build_path path = stamped(&way->path);

    play_frame(build_cm(buffer, &path, &cm));
}

void play_pause(const struct way *way, unsigned priority, uint16_t quanta)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_pause pause = {.enabled = (uint16_t)(1 << priority)};

    pause.quanta[priority] = quanta;
    play_frame(build_pause(buffer, &way->path, &pause));
}

void play_dcbx(const struct way *way, const struct roce_dcbx *dcbx)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    play_frame(build_lldp(buffer, &way->path, dcbx));
}

static void play_part(const struct way *way, const uint8_t opcodes[3], uint32_t psn,
                      uint32_t packets, uint32_t from, uint32_t to)
{
    for (uint32_t i = from; i < to; i++)
        play(way, (struct build_transport){.opcode = opcodes[(i > 0) + (i + 1 == packets)],
                                           .psn = psn + i,
                                           .dma_length = packets * MTU,
                                           .payload_length = MTU});
}

void write_part(const struct way *way, uint32_t psn, uint32_t packets, uint32_t from, uint32_t to)
{
    play_part(way, (uint8_t[]){OP_WRITE_FIRST, OP_WRITE_MIDDLE, OP_WRITE_LAST}, psn, packets, from,
              to);
}

void reply_part(const struct way *way, uint32_t psn, uint32_t packets, uint32_t from, uint32_t to)
{
    play_part(way, (uint8_t[]){OP_READ_FIRST, OP_READ_MIDDLE, OP_READ_LAST}, psn, packets, from,
              to);
}

void exchange(const struct qps *pair, uint32_t psn, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        write_only(&pair->out, psn + i, 100);
        ack(&pair->back, psn + i, i + 1);
    }
}

void keep_trying(const struct qps *pair, uint32_t psn, uint32_t size, unsigned times)
{
    for (unsigned i = 0; i <= times; i++) {
        pass(i ? 67 * MS : 0);
        write_only(&pair->out, psn, size);
    }
}

void linger(int64_t ns)
{
    uint8_t buffer[BUILD_BUFFER_SIZE];

    pass(ns);
    play_frame(build_ip(buffer, &(struct build_path){0}, 1, (uint8_t[8]){0}, 8));
}

void set_up_by_cm(const struct qps *pair, uint32_t id, uint32_t client_psn)
{
    play_cm(&pair->out, (struct roce_cm){.type = ROCE_CM_REQ,
                                         .local_id = id,
                                         .qpn = pair->back.qp,
                                         .transport = ROCE_TRANSPORT_RC,
                                         .path_mtu = MTU,
                                         .retry_count = 7,
                                         .ack_timeout = 14,
                                         .has_port = true,
                                         .port = 4420});
    play_cm(&pair->back, (struct roce_cm){.type = ROCE_CM_REP,
                                          .local_id = id + 1,
                                          .remote_id = id,
                                          .qpn = pair->out.qp,
                                          .starting_psn = client_psn,
                                          .rnr_retry_count = 2});
}

const struct roce_snapshot *result(void)
{
    if (!scene.snapshot) {
        roce_engine_finish(scene.engine);
        scene.snapshot = roce_snapshot_take(scene.engine, ROCE_SNAPSHOT_BORROW);
        cr_assert_not_null(scene.snapshot);
    }
    return scene.snapshot;
}

const struct roce_counters *totals(void)
{
    return &result()->totals.counters;
}

struct roce_connection connection(size_t index)
{
    struct roce_connection found;

    cr_assert_lt(index, result()->connection_count);
    roce_snapshot_connection(result(), index, &found);
    return found;
}

const struct roce_finding *finding(enum roce_finding_kind kind)
{
    for (size_t i = 0; i < result()->finding_count; i++) {
        if (result()->findings[i].kind == kind)
            return &result()->findings[i];
    }
    return NULL;
}

static void assert_quiet_but_for(enum roce_finding_kind allowed)
{
    for (size_t i = 0; i < result()->finding_count; i++) {
        const struct roce_finding *other = &result()->findings[i];

        cr_assert(other->kind == allowed || other->severity == ROCE_SEVERITY_INFO,
                  "unexpected %s: %s", roce_finding_types[other->kind].id,
                  roce_finding_summary(other).text);
    }
}

const struct roce_finding *only_finding(enum roce_finding_kind kind, const char *text)
{
    const struct roce_finding *found = finding(kind);

    assert_quiet_but_for(kind);
    cr_assert_not_null(found, "no %s", roce_finding_title(kind));
    cr_assert_not_null(strstr(roce_finding_summary(found).text, text), "'%s' is not in: %s", text,
                       roce_finding_summary(found).text);
    return found;
}

void assert_advice(enum roce_finding_kind kind, const char *says, const char *never_says)
{
    cr_assert_not_null(finding(kind), "no %s", roce_finding_title(kind));

    struct roce_sentence advice = roce_finding_advice(finding(kind));

    cr_assert(strstr(advice.text, says) && !strstr(advice.text, never_says), "%s", advice.text);
}

void assert_quiet(void)
{
    assert_quiet_but_for(ROCE_FINDING_KIND_COUNT);
}

void assert_pair(size_t index, uint32_t a, uint32_t b)
{
    struct roce_connection pair = connection(index);

    cr_assert(pair.ends[0].qpn == (int32_t)a && pair.ends[1].qpn == (int32_t)b,
              "connection %zu joins QPs %d and %d", index + 1, pair.ends[0].qpn, pair.ends[1].qpn);
    cr_assert_eq(pair.number, index + 1);
}

void assert_work(enum roce_verb verb, uint64_t messages, uint64_t bytes)
{
    struct roce_work work = totals()->completed[verb];

    cr_assert(work.messages == messages && work.bytes == bytes, "%lu messages of %lu bytes",
              (unsigned long)work.messages, (unsigned long)work.bytes);
}
