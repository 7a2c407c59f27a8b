/* One NVMe queue: its open commands and what the completed ones add up to. */
#ifndef NVME_QUEUE_H
#define NVME_QUEUE_H

#include "nvme/nvme.h"

enum event_kind {
    EVENT_COMMAND,
    EVENT_COMMAND_ENDS,
    EVENT_COMPLETION,
    EVENT_TRANSFER,
};

struct queue_event {
    struct moment when;
    uint8_t kind;
    union {
        struct roce_nvme_command command;
        struct roce_nvme_completion completion;
        struct {
            uint64_t address;
            uint32_t key;
            unsigned edges;
        } transfer;
    };
};

struct open_command {
    struct roce_nvme_command command;
    struct moment sent;
    int64_t arrived_ns; /* when its last packet passed, or its last resend */
    int64_t first_data_ns;
    int64_t last_data_ns;
    bool has_data; /* the two above are set */
    bool data_ended;
    bool admin;
    bool answered_early; /* or so it seems */
    bool reported;
};

struct command_tally {
    uint64_t commands;
    uint64_t completed;
    uint64_t failed;
    uint64_t bytes;
    uint64_t sized; /* commands with data */
    uint64_t size_sum;
    uint32_t min_size;
    uint32_t max_size;
    struct samples times[ROCE_NVME_SPAN_COUNT];
};

enum hindrance {
    HINDRANCE_FATAL,
    HINDRANCE_RNR,
    HINDRANCE_LOSS,
    HINDRANCE_COUNT
};

struct queue {
    struct open_command *open; /* in no order */
    uint32_t open_count;
    uint32_t capacity;
    uint32_t event_requests; /* among the open ones; they wait by design */
    uint32_t abandoned;      /* open when the connection ended */
    uint32_t max_depth;
    uint32_t regular_commands;
    int32_t id;
    uint8_t role;
    uint16_t newest_id;
    bool has_commands;
    int64_t first_ns;
    int64_t last_ns;
    int64_t open_ns; /* summed over the completed commands */

    /* A mirror may show a completion just before its command. */
    uint64_t stray_count;
    struct {
        int64_t time_ns;
        uint16_t id;
    } strays[QUEUE_STRAYS];

    struct moment hindrances[HINDRANCE_COUNT]; /* the last of each kind */
    struct command_tally tallies[ROCE_NVME_CLASS_COUNT];
};

/* On a half that carries NVMe-oF, or may. */
struct nvme {
    struct upper upper;
    struct queue *queue; /* if it is the host's */
    /* What it sent while it had no peer, to be matched once it has one. */
    struct queue_event *journal;
    uint32_t journal_count;
    uint32_t journal_capacity;
    uint32_t write_key; /* of the WRITE under way, whose later packets do not repeat them */
    uint64_t write_address;
};

static inline struct nvme *nvme_of(const struct half *half)
{
    return (struct nvme *)half->upper;
}

static inline struct queue *queue_of(const struct half *half)
{
    return half && half->upper ? nvme_of(half)->queue : NULL;
}

/* Of a connection, the half that sends the commands. */
static inline struct half *host_end_of(const struct half *half)
{
    return queue_of(half) ? (struct half *)half : half->peer;
}

static inline bool waits_by_design(const struct open_command *open)
{
    return open->admin && open->command.opcode == ROCE_NVME_OP_ASYNC_EVENT;
}

/* Doubles an array within the budget of the shard. NULL, with the array as it was, if it cannot.
 */
void *nvme_grow(struct shard *shard, void *items, uint32_t *capacity, size_t item_size);

/* queue.c. `host` has a queue. */
struct queue *queue_create(void);
void queue_feed(struct step *step, struct half *host, const struct queue_event *event);
void queue_note_arrival(struct queue *queue, uint16_t id, int64_t now_ns);
uint32_t queue_unanswered(const struct queue *queue);
void queue_drop_open(struct shard *shard, struct queue *queue);
void queue_destroy(struct shard *shard, struct queue *queue);

/* view.c */
bool nvme_on_snapshot(const struct half *half, struct roce_snapshot *snapshot, size_t index,
                      uint32_t number);

/* findings.c. `open` is NULL for a completion whose command is not known. */
void check_completion(const struct step *step, struct half *host, const struct open_command *open,
                      const struct queue_event *event);
void check_open_commands(const struct step *step, struct half *host);

#endif
