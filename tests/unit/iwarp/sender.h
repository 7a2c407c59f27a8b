/* Writes iWARP streams, with none of the decoder's logic, and plays them as TCP segments. */
#ifndef ROCE_TEST_SENDER_H
#define ROCE_TEST_SENDER_H

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/iwarp.h"
#include "scene.h"

#define STREAM_SIZE (8 << 20)

#define SETUP_MARKERS  0x80
#define SETUP_CRC      0x40
#define SETUP_REJECT   0x20
#define SETUP_ENHANCED 0x10

#define TCP_FIN 0x01
#define TCP_SYN 0x02

struct sender {
    struct build_path path;
    struct sender *peer;
    uint32_t first_sequence;
    bool markers;
    bool crc;
    uint8_t tcp_flags; /* beside ACK */
    uint32_t msns[4];
    uint32_t origin; /* these four are places in `bytes` */
    uint32_t size;
    uint32_t sent;
    uint32_t received; /* what the peer acknowledges */
    uint8_t *bytes;
};

extern struct sender client, server;

/* The last segment, with its verdict's framing. */
extern struct roce_packet played;

/* Starts both streams afresh, on these ports. The sequence numbers soon wrap. */
void open_tcp(uint16_t client_port, uint16_t server_port);
void put_setup(struct sender *sender, uint8_t flags, const void *private_data, uint16_t size);

/* Writes both set-up frames with these flags, and plays them if `seen`. */
void connect_mpa(uint8_t flags, bool seen);

struct segment {
    uint8_t opcode;
    bool more; /* it is not its message's last */
    uint32_t stag;
    uint64_t offset;
    const void *data; /* or a pattern */
    uint32_t size;
    uint32_t crc_error;
};

void put_fpdu(struct sender *sender, struct segment segment);
void put_message(struct sender *sender, struct segment message, uint32_t most_per_fpdu);
void put_read_request(struct sender *sender, uint32_t sink, uint32_t size, uint32_t source);

/* These return the verdict's flags. Only flush() has the peer receive what it plays. */
uint32_t play_range(struct sender *sender, uint32_t from, uint32_t to);
uint32_t play_ack(struct sender *sender);
uint32_t flush(struct sender *sender, uint32_t most_per_segment);

void expect_fields_within_frame(void); /* those of `played` */

/* Has the peer receive all that is written, unseen by the capture. */
void lose(struct sender *sender);

#endif
