/* Short ways to build, alter and inspect a packet. Each test runs in a process of its own. */
#ifndef ROCE_TESTS_DISSECTOR_PROBE_H
#define ROCE_TESTS_DISSECTOR_PROBE_H

#include <criterion/criterion.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/fields.h"
#include "support/builder.h"

#define PATH(...)      (&(struct build_path){.number = 1, __VA_ARGS__})
#define TRANSPORT(...) (&(struct build_transport){__VA_ARGS__})

#define CARRIER_COUNT 5

extern uint8_t buffer[BUILD_BUFFER_SIZE];
extern const struct build_path carriers[CARRIER_COUNT];

struct roce_packet decode(struct roce_frame frame);
struct roce_packet decode_transport(const struct build_path *path,
                                    const struct build_transport *transport);

/* Whether the opcode is MRC's on this path, and so not decoded as a vendor's. */
bool is_mrc(const struct build_path *path, unsigned opcode);

/* An RC WRITE Only of 101 bytes, to QP 0x123456 with PSN 0xABCDEF. */
struct roce_packet decode_write(const struct build_path *path);

/* That the packet is decode_write()'s, and whole. */
void expect_write(const struct roce_packet *packet);

/* Decodes again after a change to the frame. */
struct roce_packet with_byte(const struct roce_packet *packet, enum roce_header header, int offset,
                             unsigned value);
struct roce_packet with_word(const struct roce_packet *packet, enum roce_header header, int offset,
                             unsigned value);
struct roce_packet cut_to(const struct roce_packet *packet, uint32_t length);

/* The field's text, or "absent". */
void expect_field(const struct roce_packet *packet, const char *name, const char *text);

#endif
