/* Plays hand-made packets to an engine, one microsecond apart. */
#ifndef ROCE_TEST_SCENE_H
#define ROCE_TEST_SCENE_H

#include <criterion/criterion.h>

#include "engine/snapshot.h"
#include "support/builder.h"

#define US  INT64_C(1000)
#define MS  INT64_C(1000000)
#define MTU 1024

/* Criterion runs each test in a process of its own. */
extern struct scene {
    struct roce_engine_options options; /* may be changed before the first packet */
    struct roce_subscriber subscriber;  /* likewise */
    struct roce_engine *engine;
    struct roce_snapshot *snapshot;
    int64_t now_ns;
    uint64_t frames;
    uint16_t ip_ids[2];
    bool constant_ip_id;
    bool asks_no_verdict;
    struct roce_verdict verdict; /* of the last packet */
} scene;

void scene_setup(void);
void scene_teardown(void);
#define SCENE_SUITE(name) TestSuite(name, .init = scene_setup, .fini = scene_teardown)

/* One direction of a connection. All zeros in `path` is from host 1 to host 2. */
struct way {
    struct build_path path;
    uint32_t qp; /* at the destination */
};

struct qps {
    struct way out;
    struct way back;
};

/* QP `a` on host 1 and QP `b` on host 2, with one source port both ways. */
struct qps qps(uint32_t a, uint32_t b, uint16_t port);
uint16_t linux_port(uint32_t a, uint32_t b);

void pass(int64_t ns);
struct build_path stamped(const struct build_path *path);
uint32_t play_frame(struct roce_frame frame);

/* These return the verdict's flags. */
uint32_t play(const struct way *way, struct build_transport transport);
uint32_t write_only(const struct way *way, uint32_t psn, uint32_t size);
uint32_t ack(const struct way *way, uint32_t psn, uint32_t msn);
uint32_t nak(const struct way *way, uint32_t psn, uint8_t syndrome);
uint32_t read_request(const struct way *way, uint32_t psn, uint32_t length);
void play_cm(const struct way *way, struct roce_cm cm);
void play_pause(const struct way *way, unsigned priority, uint16_t quanta);
void play_dcbx(const struct way *way, const struct roce_dcbx *dcbx);

/* Packets `from` to `to` - 1 of a WRITE, or of a READ's answer, that begins at `psn`. */
void write_part(const struct way *way, uint32_t psn, uint32_t packets, uint32_t from, uint32_t to);
void reply_part(const struct way *way, uint32_t psn, uint32_t packets, uint32_t from, uint32_t to);

/* `count` acknowledged WRITEs of 100 bytes, with MSNs from 1. */
void exchange(const struct qps *pair, uint32_t psn, uint32_t count);
/* A WRITE, and then its resends 67 ms apart. */
void keep_trying(const struct qps *pair, uint32_t psn, uint32_t size, unsigned times);
/* Unrelated traffic shows that the capture went on. */
void linger(int64_t ns);
void set_up_by_cm(const struct qps *pair, uint32_t id, uint32_t client_psn);

/* The first of these ends the capture. */
const struct roce_snapshot *result(void);
const struct roce_counters *totals(void);
struct roce_connection connection(size_t index);
const struct roce_finding *finding(enum roce_finding_kind kind); /* or NULL */

/* Asserts that this kind, and no other, is above info, and that its summary holds `text`. */
const struct roce_finding *only_finding(enum roce_finding_kind kind, const char *text);
void assert_advice(enum roce_finding_kind kind, const char *says, const char *never_says);
void assert_quiet(void);
void assert_pair(size_t index, uint32_t a, uint32_t b);
void assert_work(enum roce_verb verb, uint64_t messages, uint64_t bytes);

#endif
