/* Colour on a terminal. */
#ifndef ROCE_REPORT_STYLE_H
#define ROCE_REPORT_STYLE_H

#include "engine/findings.h"
#include "report/printer.h"

enum roce_style {
    ROCE_STYLE_PLAIN,
    ROCE_STYLE_HEADING,
    ROCE_STYLE_FAINT,
    ROCE_STYLE_GOOD,
    ROCE_STYLE_INFO,
    ROCE_STYLE_WARNING,
    ROCE_STYLE_ERROR,
};

/* Holds until ROCE_STYLE_PLAIN is written. */
void roce_print_style(struct roce_printer *printer, enum roce_style style);

enum roce_style roce_severity_style(enum roce_severity severity);

#endif
