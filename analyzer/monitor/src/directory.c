#include "monitor/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_MODE 0750 /* packets may carry anyone's data */
#define OPEN_FLAGS     (O_DIRECTORY | O_CLOEXEC)

static void close_quietly(int fd)
{
    int cause = errno;
    close(fd);
    errno = cause;
}

/* A new directory changes hands through its descriptor, since its name could be a link by then. */
static int enter(int parent_fd, const char *name, uid_t owner, gid_t group)
{
    int fd = openat(parent_fd, name, O_PATH | OPEN_FLAGS);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    /* Another monitor may be making the same parent. */
    if (mkdirat(parent_fd, name, DIRECTORY_MODE) != 0)
        return errno == EEXIST ? openat(parent_fd, name, O_PATH | OPEN_FLAGS) : -1;

    fd = openat(parent_fd, name, O_RDONLY | O_NOFOLLOW | OPEN_FLAGS);
    if (fd >= 0 && owner != geteuid() && fchown(fd, owner, group) != 0) {
        close_quietly(fd);
        return -1;
    }
    return fd;
}

int roce_open_directory(const char *path, uid_t owner, gid_t group)
{
    char *names = strdup(path);
    int fd = names ? open(*path == '/' ? "/" : ".", O_PATH | OPEN_FLAGS) : -1;

    for (char *rest = names; fd >= 0;) {
        const char *name = rest ? strsep(&rest, "/") : NULL;
        int parent_fd = fd;
        fd = name ? enter(parent_fd, *name ? name : ".", owner, group)
                  : openat(parent_fd, ".", O_RDONLY | OPEN_FLAGS);
        close_quietly(parent_fd);
        if (!name)
            break;
    }
    free(names);
    return fd;
}

bool roce_follow_directory(int fd, const char *path)
{
    int current_fd = roce_open_directory(path, geteuid(), getegid());
    if (current_fd >= 0) {
        bool replaced = dup3(current_fd, fd, O_CLOEXEC) >= 0;
        close_quietly(current_fd);
        return replaced;
    }
    int cause = errno;
    struct stat status;
    bool remains = fstat(fd, &status) == 0 && status.st_nlink > 0;
    errno = cause;
    return remains;
}
