#include "live_points.h"

#include "paths.h"
#include "report_groups.h"

static uint32_t *number_files(const struct groups *groups, const struct given_files *files)
{
    uint32_t *numbers = calloc(files->list.count, sizeof *numbers);

    for (size_t i = 0; numbers && i < groups->count; i++)
        for (size_t j = 0; j < groups->all[i].count; j++)
            numbers[groups->all[i].files[j] - given_file_at(files, 0)] = (uint32_t)i;
    if (!numbers)
        fail("out of memory");
    return numbers;
}

bool find_file_groups(const struct settings *settings, uint32_t **file_groups)
{
    static const struct grouping_options by_traffic;
    struct settings as_operands = *settings;
    struct given_files files = {0};
    struct groups groups = {0};

    *file_groups = NULL;
    as_operands.paths = settings->live.paths;
    as_operands.path_count = settings->live.session.path_count;
    if (as_operands.path_count < 2 || !can_be_reread(as_operands.paths, as_operands.path_count))
        return true;

    bool found = given_files_open(&files, &as_operands, &by_traffic) &&
                 groups_find(&groups, &files, &as_operands, &by_traffic);
    if (found && groups.count > 1) {
        *file_groups = number_files(&groups, &files);
        found = *file_groups != NULL;
    }
    groups_close(&groups);
    given_files_close(&files);
    return found;
}
