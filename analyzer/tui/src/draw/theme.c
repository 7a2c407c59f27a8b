#include "draw/theme.h"

#include <curses.h>

#define DEFAULT_COLOR (-1)

/* Only the eight basic colours, on the user's own background, so that any palette suits. */
static const struct {
    short foreground;
    short background;
    attr_t with_color;
    attr_t without_color;
} inks[INK_COUNT] = {
    [INK_PLAIN] = {DEFAULT_COLOR, DEFAULT_COLOR, A_NORMAL, A_NORMAL},
    [INK_FAINT] = {DEFAULT_COLOR, DEFAULT_COLOR, A_DIM, A_DIM},
    [INK_STRONG] = {DEFAULT_COLOR, DEFAULT_COLOR, A_BOLD, A_BOLD},
    [INK_LABEL] = {COLOR_CYAN, DEFAULT_COLOR, A_NORMAL, A_NORMAL},
    [INK_CHART] = {COLOR_GREEN, DEFAULT_COLOR, A_NORMAL, A_NORMAL},
    [INK_GOOD] = {COLOR_GREEN, DEFAULT_COLOR, A_NORMAL, A_NORMAL},
    [INK_INFO] = {COLOR_CYAN, DEFAULT_COLOR, A_NORMAL, A_NORMAL},
    [INK_WARNING] = {COLOR_YELLOW, DEFAULT_COLOR, A_NORMAL, A_BOLD},
    [INK_ERROR] = {COLOR_RED, DEFAULT_COLOR, A_BOLD, A_BOLD},
    [INK_HEADING] = {COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_BOLD | A_UNDERLINE},
    [INK_SELECTED] = {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE},
    [INK_KEY_LABEL] = {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE},
    [INK_NOTICE] = {COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_REVERSE | A_BOLD},
    [INK_ALERT] = {COLOR_WHITE, COLOR_RED, A_BOLD, A_REVERSE | A_BOLD},
};

static const struct glyphs unicode_glyphs = {
    .unicode = true,
    .rising = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    .widening = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"},
    .baseline = "_",
    .horizontal = "─",
    .vertical = "│",
    .corner = "└",
    .left = "◀",
    .right = "▶",
    .up = "▲",
    .down = "▼",
    .ellipsis = "…",
    .thumb = "┃",
};

static const struct glyphs ascii_glyphs = {
    .rising = {" ", ".", ".", ":", ":", "=", "=", "#", "#"},
    .widening = {" ", ":", ":", ":", ":", "#", "#", "#", "#"},
    .baseline = "_",
    .horizontal = "-",
    .vertical = "|",
    .corner = "+",
    .left = "<",
    .right = ">",
    .up = "^",
    .down = "v",
    .ellipsis = "~",
    .thumb = "#",
};

const struct glyphs *theme_glyphs(bool unicode)
{
    return unicode ? &unicode_glyphs : &ascii_glyphs;
}

void theme_start_colors(void)
{
    start_color();
    bool has_defaults = use_default_colors() == OK;
    for (int ink = INK_PLAIN + 1; ink < INK_COUNT; ink++) {
        short foreground = inks[ink].foreground;
        short background = inks[ink].background;
        if (!has_defaults && foreground == DEFAULT_COLOR)
            foreground = COLOR_WHITE;
        if (!has_defaults && background == DEFAULT_COLOR)
            background = COLOR_BLACK;
        init_pair((short)ink, foreground, background);
    }
}

unsigned theme_attributes(enum ink ink, bool color)
{
    return color ? inks[ink].with_color | COLOR_PAIR(ink) : inks[ink].without_color;
}

enum ink severity_ink(enum roce_severity severity)
{
    static const enum ink by_severity[] = {
        [ROCE_SEVERITY_NONE] = INK_PLAIN,
        [ROCE_SEVERITY_INFO] = INK_INFO,
        [ROCE_SEVERITY_WARNING] = INK_WARNING,
        [ROCE_SEVERITY_ERROR] = INK_ERROR,
    };
    return by_severity[severity];
}

const char *severity_mark(enum roce_severity severity)
{
    static const char *const marks[] = {
        [ROCE_SEVERITY_NONE] = " ",
        [ROCE_SEVERITY_INFO] = "i",
        [ROCE_SEVERITY_WARNING] = "W",
        [ROCE_SEVERITY_ERROR] = "E",
    };
    return marks[severity];
}
