/* Turns packets into the records of a capture file, taken on a link between two switches. */
#ifndef ROCE_BENCH_WIRE_H
#define ROCE_BENCH_WIRE_H

#include <stdbool.h>
#include <stdio.h>

#include "workload.h"

#define LINK_PS_PER_BYTE 20 /* 400 Gb/s */

enum opcode {
    OP_SEND_FIRST = 0x00,
    OP_SEND_MIDDLE = 0x01,
    OP_SEND_LAST = 0x02,
    OP_SEND_ONLY = 0x04,
    OP_WRITE_FIRST = 0x06,
    OP_WRITE_MIDDLE = 0x07,
    OP_WRITE_LAST = 0x08,
    OP_WRITE_ONLY = 0x0A,
    OP_READ = 0x0C,
    OP_RESPONSE_FIRST = 0x0D,
    OP_RESPONSE_MIDDLE = 0x0E,
    OP_RESPONSE_LAST = 0x0F,
    OP_RESPONSE_ONLY = 0x10,
    OP_ACKNOWLEDGE = 0x11,
    OP_CNP = 0x81,
};

struct packet {
    uint64_t time_ps;
    uint64_t address;        /* RETH */
    uint32_t message_length; /* RETH */
    uint32_t aeth;
    uint32_t dest_qp;
    uint32_t psn;
    uint16_t source_host; /* even hosts are on one side of the tap, odd ones on the other */
    uint16_t dest_host;
    uint16_t source_port;
    uint16_t ip_id;
    uint16_t payload_length;
    uint8_t opcode;
    bool ack_request;
    bool marked;
};

struct wire;

/*
 * Takes one file, or with `each_host` one for each host. Writes their headers, and counts each
 * frame once in `truth`. NULL if memory is short.
 */
struct wire *wire_open(FILE *const *files, const struct workload *workload, struct truth *truth);

/* Writes what is left and frees the wire. The caller checks the file for errors. */
void wire_close(struct wire *wire);

void wire_packet(struct wire *wire, const struct packet *packet);

/* A PFC frame for the data's priority, from the odd hosts' side. */
void wire_pause(struct wire *wire, uint64_t time_ps, uint16_t quanta);

/* How long the packet occupies the link. */
uint64_t wire_duration_ps(const struct wire *wire, const struct packet *packet);

#endif
