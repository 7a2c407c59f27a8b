/* What points are called. */
#ifndef ROCE_POINTS_NAMES_H
#define ROCE_POINTS_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* "host3" for "run/host3.pcapng.zst". To be freed; NULL if memory is short. */
char *roce_name_of_file(const char *path);

struct roce_naming {
    char *name;       /* from malloc(), and may be replaced */
    const char *path; /* whose folders may tell it from its like; or NULL */
};

/* Names that are alike get their folders in front, or else a number. False if memory is short. */
bool roce_make_names_unique(struct roce_naming *namings, size_t count);

#endif
