/* One storage queue: its open commands and what the completed ones add up to. */
#ifndef STORAGE_QUEUE_H
#define STORAGE_QUEUE_H

#include "storage/split.h"

enum event_kind {
    EVENT_COMMAND,
    EVENT_COMPLETION,
    EVENT_SEND_ENDS, /* of the command or completion before it */
    EVENT_TRANSFER,
};

struct queue_event {
    struct moment when;
    struct place place;
    uint8_t kind;
    uint8_t sender;
    struct {
        uint16_t queue; /* that a Connect opens, or a completion names */
        uint8_t role;
        bool connects;
        bool do_not_retry;
    } nvme;
    union {
        struct roce_command command;
        struct roce_reply reply;
        struct {
            uint64_t address;
            uint32_t key;
            unsigned edges;
        } transfer;
    };
};

/* It stays here until its completion has reached the host. */
struct open_command {
    struct roce_command command;
    struct moment sent;
    struct split split;
    uint64_t completion_frame; /* 0 until then */
    int64_t fetched_ns;        /* when the target's last READ ended, or ROCE_UNKNOWN */
    uint32_t status;
    bool failed;
    bool expects_data;   /* by READ or WRITE, of which none has passed yet */
    bool is_incomplete;  /* the capture lacks some of its data */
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
    int64_t spent_ns[ROCE_BLAME_COUNT];
    struct samples times[ROCE_SPAN_COUNT];
    struct tail *tail; /* NULL until a command is slow */
};

enum hindrance {
    HINDRANCE_FATAL,
    HINDRANCE_RNR,
    HINDRANCE_LOSS,
    HINDRANCE_COUNT
};

struct queue {
    const struct storage_ops *ops;
    struct open_command *open; /* in no order */
    uint32_t open_count;
    uint32_t capacity;
    uint32_t depth;     /* the open ones that are neither completed nor wait by design */
    uint32_t abandoned; /* open when the connection ended */
    uint32_t max_depth;
    uint32_t regular_commands;
    int32_t id;
    uint8_t role;
    bool has_commands;
    uint64_t newest_ids[PARTY_COUNT];
    int64_t first_ns;
    int64_t last_ns;
    struct wire wire;

    /* A mirror may show a completion just before its command. */
    uint64_t stray_count;
    struct {
        int64_t time_ns;
        uint64_t id;
    } strays[QUEUE_STRAYS];

    struct moment hindrances[HINDRANCE_COUNT]; /* the last of each kind */
    struct command_tally tallies[ROCE_COMMAND_KINDS];
    uint32_t slowest_count;
    struct roce_timed_command slowest[ROCE_SLOWEST_COMMANDS];
};

static inline bool is_awaited(const struct open_command *open)
{
    return !open->completion_frame && !open->command.waits && !open->answered_early;
}

#endif
