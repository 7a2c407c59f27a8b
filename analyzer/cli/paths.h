/* What the operands name. "-" is standard input. */
#ifndef ROCE_CLI_PATHS_H
#define ROCE_CLI_PATHS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* Whether `file` is one of the inputs, under whatever name. */
bool is_among_inputs(const struct stat *file, const char *const *paths, size_t count);

size_t count_pipes(const char *const *paths, size_t count);
bool can_be_reread(const char *const *paths, size_t count);

#endif
