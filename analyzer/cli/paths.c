#include "paths.h"

#include <string.h>
#include <unistd.h>

static bool stat_input(const char *path, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool is_among_inputs(const struct stat *file, const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        if (stat_input(paths[i], &input) && input.st_dev == file->st_dev &&
            input.st_ino == file->st_ino)
            return true;
    }
    return false;
}

size_t count_pipes(const char *const *paths, size_t count)
{
    size_t pipes = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat input;
        pipes +=
            stat_input(paths[i], &input) && (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode));
    }
    return pipes;
}

bool can_be_reread(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], "-") == 0)
            return false;
    return count_pipes(paths, count) == 0;
}
