/* What things look like on a terminal with or without colour and Unicode. */
#ifndef ROCE_TUI_THEME_H
#define ROCE_TUI_THEME_H

#include "engine/findings.h"

enum ink {
    INK_PLAIN,
    INK_FAINT,
    INK_STRONG,
    INK_LABEL,
    INK_CHART,
    INK_GOOD,
    INK_INFO,
    INK_WARNING,
    INK_ERROR,
    INK_HEADING,
    INK_SELECTED,
    INK_KEY_LABEL,
    INK_NOTICE,
    INK_ALERT,
    INK_COUNT,
};

#define GLYPH_STEPS 8

/* Each is one column wide. */
struct glyphs {
    bool unicode;
    const char *rising[GLYPH_STEPS + 1];   /* a cell filled from below, from empty to full */
    const char *widening[GLYPH_STEPS + 1]; /* and from the left */
    const char *baseline;                  /* a measured zero, where a blank is no measurement */
    const char *horizontal;
    const char *vertical;
    const char *corner;
    const char *left;
    const char *right;
    const char *up;
    const char *down;
    const char *ellipsis;
    const char *thumb;
};

const struct glyphs *theme_glyphs(bool unicode);

/* Both need ncurses to be running. */
void theme_start_colors(void);
unsigned theme_attributes(enum ink ink, bool color);

enum ink severity_ink(enum roce_severity severity);

/* One character that tells the severity without colour. */
const char *severity_mark(enum roce_severity severity);

#endif
