/* Lets a command read its inputs twice, by copying those that are pipes to temporary files. */
#ifndef ROCE_CLI_SPOOL_H
#define ROCE_CLI_SPOOL_H

#include "capture/reader.h"

struct spool {
    const char **paths; /* to open in place of the originals */
    size_t count;
    struct spooled_input *inputs;
    bool was_stopped; /* by SIGINT, before the pipes had ended */
};

/* Reads every pipe to its end. On failure, says why and leaves nothing to close. */
bool spool_open(struct spool *spool, const char *const *paths, size_t count);
void spool_close(struct spool *spool);

/* One of the reader's messages, with the name that the user gave in place of a copy's. */
struct roce_capture_error spool_explain(const struct spool *spool, const char *message);

/* A file in TMPDIR that has no name, and so cannot be left behind. -1 after a message. */
int open_scratch_file(void);

#endif
