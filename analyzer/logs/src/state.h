/* What the parts of the reader share. */
#ifndef LOGS_STATE_H
#define LOGS_STATE_H

#include "logs/log.h"

#define LINE_BYTES 4096 /* of a longer line, the end is read */
#define SPEAKERS   1024 /* beyond these, the one that began first is forgotten */
#define ERRORS     (ROCE_LOG_FAILURES + ROCE_LOG_FLUSHES)

#define DIGITS     "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

/* A process whose message takes several lines, between which others may print theirs. */
struct speaker {
    struct roce_log_error begun; /* its count is the number of messages that await their ends */
    struct roce_log_end banner[2];
    bool is_at_remote; /* the banner has come to its second part */
};

enum escape {
    ESCAPE_NONE,
    ESCAPE_BEGUN,
    ESCAPE_SEQUENCE,
};

struct roce_log {
    struct roce_log_contents contents;
    struct roce_log_error errors[ERRORS];
    uint64_t error_keys[ERRORS];
    size_t flush_count;

    const char *file;
    uint64_t line_number;
    bool is_in_line;
    enum escape escape;
    size_t length;
    char line[LINE_BYTES + 1];

    size_t speakers_met;
    uint64_t speaker_keys[SPEAKERS];
    struct speaker speakers[SPEAKERS];
    struct speaker *latest_ucx;
    bool has_dumps;
};

/* programs.c */
void read_line(struct roce_log *log, const char *text);

/* errors.c */
void add_error(struct roce_log *log, const struct roce_log_error *error);

/* speakers.c. `message` is where the program's own words begin in the line. */
struct speaker *speaker_by_prefix(struct roce_log *log, const char *line, const char *message);
/* By "HOST:PID:TID", which also gives the host. NULL if the line has none. */
struct speaker *speaker_by_process(struct roce_log *log, const char *line, const char *message,
                                   char host[ROCE_LOG_NAME]);
/* Adds the error that it has begun, if any, with as much as is known. */
void conclude(struct roce_log *log, struct speaker *speaker);
void conclude_all(struct roce_log *log);

/* fields.c. Each takes NULL for a text, and then finds nothing. */
const char *after(const char *text, const char *label);
int64_t number_at(const char *text, int base, uint32_t most); /* or ROCE_UNKNOWN */
int status_at(const char *text);
void take_qpn(struct roce_log_end *end, const char *text, int base);
void take_address(struct roce_address *address, const char *text);
void take_lid(struct roce_address *address, const char *text, int base);
void take_name(char name[ROCE_LOG_NAME], const char *text);
const char *name_before(const char *line, const char *end);
uint64_t add_to_key(uint64_t key, const void *bytes, size_t length);

/* status.c. Both may be ROCE_UNKNOWN. */
int status_of_syndrome(int64_t syndrome);
int status_in_words(const char *text);

#endif
