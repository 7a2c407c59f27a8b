#include "report/style.h"

void roce_print_style(struct roce_printer *printer, enum roce_style style)
{
    static const char *const sequences[] = {
        [ROCE_STYLE_PLAIN] = "\033[0m",    [ROCE_STYLE_HEADING] = "\033[1m",
        [ROCE_STYLE_FAINT] = "\033[2m",    [ROCE_STYLE_GOOD] = "\033[32m",
        [ROCE_STYLE_INFO] = "\033[36m",    [ROCE_STYLE_WARNING] = "\033[1;33m",
        [ROCE_STYLE_ERROR] = "\033[1;31m",
    };
    roce_print(printer, sequences[style]);
}

enum roce_style roce_severity_style(enum roce_severity severity)
{
    static const enum roce_style styles[] = {
        [ROCE_SEVERITY_NONE] = ROCE_STYLE_PLAIN,
        [ROCE_SEVERITY_INFO] = ROCE_STYLE_INFO,
        [ROCE_SEVERITY_WARNING] = ROCE_STYLE_WARNING,
        [ROCE_SEVERITY_ERROR] = ROCE_STYLE_ERROR,
    };
    return styles[severity];
}
