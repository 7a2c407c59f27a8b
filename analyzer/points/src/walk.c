#include "points/walk.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool refuse(const char *path, int error_number, struct roce_capture_error *error)
{
    snprintf(error->message, sizeof error->message, "%.600s: %s", path, strerror(error_number));
    return false;
}

static bool take_entry(const char *folder, const char *name, struct roce_array *paths,
                       struct roce_capture_error *error)
{
    const bool has_slash = folder[strlen(folder) - 1] == '/';
    struct stat status;
    char *path;
    bool taken = true;

    if (asprintf(&path, "%s%s%s", folder, has_slash ? "" : "/", name) < 0)
        return refuse(folder, ENOMEM, error);
    if (lstat(path, &status) != 0) {
        taken = errno == ENOENT || refuse(path, errno, error);
    } else if (S_ISDIR(status.st_mode)) {
        taken = roce_walk_folder(path, paths, error);
    } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        if (roce_array_add(paths, &path, sizeof path))
            return true;
        taken = refuse(folder, ENOMEM, error);
    }
    free(path);
    return taken;
}

bool roce_walk_folder(const char *folder, struct roce_array *paths,
                      struct roce_capture_error *error)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_shown, versionsort);
    bool walked = true;

    if (count < 0)
        return refuse(folder, errno, error);
    for (int i = 0; i < count; i++) {
        walked = walked && take_entry(folder, entries[i]->d_name, paths, error);
        free(entries[i]);
    }
    free(entries);
    return walked;
}
