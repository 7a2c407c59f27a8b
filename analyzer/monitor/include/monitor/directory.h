/* The directory that recordings go to, which people delete, move and make again while we run. */
#ifndef ROCE_MONITOR_DIRECTORY_H
#define ROCE_MONITOR_DIRECTORY_H

#include <stdbool.h>
#include <sys/types.h>

/* Makes whatever is missing of the path, for this owner. Returns a descriptor, or -1 and errno. */
int roce_open_directory(const char *path, uid_t owner, gid_t group);

/*
 * Makes `fd` stand for whatever has the path now, and makes that if need be. Where the path is out
 * of reach, as it may be without root, `fd` stays as it is. False, with errno, if that is deleted.
 */
bool roce_follow_directory(int fd, const char *path);

#endif
