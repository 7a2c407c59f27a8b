/* A storage host and its target, on one RoCE connection. */
#ifndef ROCE_TEST_HOSTS_H
#define ROCE_TEST_HOSTS_H

#include <string.h>

#include "report/wording.h"
#include "sender.h"

#define SECOND (1000 * MS)

enum {
    FLUSH,
    WRITE,
    READ,
    IDENTIFY = 0x06,
    EVENT_REQUEST = 0x0C,
    KEEP_ALIVE = 0x18
};

/* One end of a RoCE connection. */
struct end {
    struct way way;
    uint32_t psn;
    uint32_t messages;
};

extern struct end host, target;
extern uint8_t capsule[MTU];

void open_queue(void);
/* The data is in the host's memory under the key `id`, at address 0. */
const uint8_t *command(uint8_t opcode, uint16_t id, uint32_t length);
const uint8_t *completion(uint16_t id, uint16_t status);
void request(struct end *end, struct build_transport transport);
void send_only(struct end *end, const uint8_t *bytes, uint32_t size);
void acknowledge(const struct end *end);
/* Each of these takes 2 us: the SEND, and its ACK. */
void submit(uint8_t opcode, uint16_t id, uint32_t length);
void complete(uint16_t id, uint16_t status);
void warm_up(uint8_t opcode);
const struct roce_storage_queue *queue(void);
void expect_split(enum roce_command_kind kind, int64_t wait_us, int64_t transfer_us);
/* Something else is captured, long after. */
void go_on(int64_t ns);

#endif
