/* Under `ulimit -v`, running out of memory must end in a message, and not in a crash or a crawl. */
#ifndef ROCE_CLI_SHORTAGE_H
#define ROCE_CLI_SHORTAGE_H

#include "engine/engine.h"

/* First thing in main(). False if memory is short already. */
bool prepare_for_shortage(void);

/* What the threads have freed is in their heaps, where no large array can use it. */
void return_freed_memory(void);

/* Keeps some memory back while a capture is read, to write the results with. May return NULL. */
void *hold_reserve(void);
void release_reserve(void *reserve);

/* Between batches. Going on would cost a failed system call for each packet of a new connection. */
bool has_run_short(const struct roce_engine *engine);

#endif
