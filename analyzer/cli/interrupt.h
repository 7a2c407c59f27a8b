/* Lets SIGINT and SIGTERM end the reading, but not the program. A second signal ends that too. */
#ifndef ROCE_CLI_INTERRUPT_H
#define ROCE_CLI_INTERRUPT_H

#include <stdbool.h>
#include <stddef.h>

/* `paths` are the open inputs. A signal brings those that are pipes to their end at once. */
void catch_interrupts(const char *const *paths, size_t count);
void release_interrupts(void);
bool was_interrupted(void);

#endif
