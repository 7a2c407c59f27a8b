/* The keys that work everywhere, and the bar that names them. */
#include "app.h"

#define MAX_RANK 9

const struct screen *const tabs[TAB_COUNT] = {&connections_screen, &pfc_screen,    &findings_screen,
                                              &causes_screen,      &points_screen, &storage_screen,
                                              &jobs_screen};

static void quit(struct app *app, int key)
{
    (void)key;
    app->quitting = true;
}

static void show_help(struct app *app, int key)
{
    (void)key;
    app->help = (struct cursor){0};
    app_push(app, &help_screen);
}

static void choose_tab(struct app *app, int key)
{
    app_show_tab(app, tabs[key - '1']);
}

static void next_tab(struct app *app, int key)
{
    size_t index = 0;
    while (index + 1 < TAB_COUNT && tabs[index] != app->stack[0])
        index++;
    app_show_tab(app, tabs[(index + (key == PRESS_TAB ? 1 : TAB_COUNT - 1)) % TAB_COUNT]);
}

static void toggle_freeze(struct app *app, int key)
{
    (void)key;
    app->wishes.frozen = app->wishes.frozen ? NULL : app->listing->sample;
    app->wishes.listing_serial++;
    app->wishes.focus_serial++;
    app_wish(app);
}

static void redraw(struct app *app, int key)
{
    (void)app;
    (void)key;
    terminal_forget();
}

const struct binding common_bindings[] = {
    {{'1', '2', '3', '4', '5', '6', '7'},
     "1 to 7",
     NULL,
     "Connections, PFC, Findings, Causes, Points, Storage or Jobs",
     choose_tab,
     0},
    {{PRESS_TAB, PRESS_BACK_TAB}, "Tab", NULL, "The next of those screens", next_tab, 0},
    {{' '},
     "Space",
     "Freeze",
     "Freeze the view while capture goes on, or thaw it",
     toggle_freeze,
     3},
    {{'R'}, "R", "Reset", "Forget everything and start again", ask_to_reset, 7},
    {{'w'},
     "w",
     "Report",
     "Save the report; a name that ends in .json gives JSON",
     ask_to_save_report,
     5},
    {{'p'},
     "p",
     "Pcap",
     "Save the recent packets as pcapng; in a connection, only its own",
     ask_to_save_packets,
     6},
    {{PRESS_CONTROL('L')}, "Ctrl-L", NULL, "Draw the screen again", redraw, 0},
    {{'?', 'h', PRESS_F1}, "?", "Help", "This help", show_help, 0},
    {{'q', PRESS_F10}, "q", "Quit", "Quit", quit, 0},
    {{0}, NULL, NULL, NULL, NULL, 0},
};

static const struct {
    int keys[2];
    enum motion motion;
} motions[] = {
    {{PRESS_UP, 'k'}, MOTION_UP},
    {{PRESS_DOWN, 'j'}, MOTION_DOWN},
    {{PRESS_PAGE_UP, PRESS_CONTROL('B')}, MOTION_PAGE_UP},
    {{PRESS_PAGE_DOWN, PRESS_CONTROL('F')}, MOTION_PAGE_DOWN},
    {{PRESS_HOME}, MOTION_FIRST},
    {{PRESS_END}, MOTION_LAST},
};

static const struct binding *find_binding(const struct binding *bindings, int key)
{
    for (; bindings->act; bindings++)
        for (size_t i = 0; i < ROCE_COUNT(bindings->keys); i++)
            if (bindings->keys[i] == key)
                return bindings;
    return NULL;
}

void handle_key(struct app *app, int key)
{
    const struct screen *screen = current_screen(app);

    app->notice.text[0] = '\0';
    if (app->prompt.type) {
        prompt_key(app, key);
        return;
    }
    const struct binding *binding = find_binding(screen->bindings, key);
    if (!binding)
        binding = find_binding(common_bindings, key);
    if (binding) {
        binding->act(app, key);
        return;
    }
    for (size_t i = 0; i < ROCE_COUNT(motions); i++)
        if (motions[i].keys[0] == key || motions[i].keys[1] == key)
            screen->move(app, motions[i].motion);
}

static const char *label_of(const struct app *app, const struct binding *binding)
{
    return binding->act == toggle_freeze && app->wishes.frozen ? "Thaw" : binding->label;
}

/* Returns the width. An area without height only measures. */
static int draw_keys(const struct app *app, struct area area, int rank, const char *padding)
{
    const struct binding *own = current_screen(app)->bindings;
    const struct binding *const lists[] = {own, common_bindings};
    int x = 0;

    for (size_t i = 0; i < ROCE_COUNT(lists); i++) {
        for (const struct binding *binding = lists[i]; binding->act; binding++) {
            bool is_hidden = lists[i] != own && find_binding(own, binding->keys[0]);
            if (!binding->label || binding->rank > rank || is_hidden)
                continue;
            x = draw_format(area, x, 0, INK_STRONG, " %s ", binding->name);
            x = draw_format(area, x, 0, INK_KEY_LABEL, "%s%s%s", padding, label_of(app, binding),
                            padding);
        }
    }
    return x;
}

void draw_bottom_bar(struct app *app, struct area area)
{
    if (app->prompt.type) {
        draw_prompt(app, area);
        return;
    }
    if (*app->notice.text) {
        enum ink ink = app->notice.failed ? INK_ALERT : INK_NOTICE;
        draw_fill(area, ink);
        draw_text(area, 1, 0, ink, app->notice.text);
        return;
    }

    struct area ruler = take_top(&(struct area){.width = TEXT_LIMIT, .glyphs = area.glyphs}, 0);
    const char *padding = draw_keys(app, ruler, MAX_RANK, " ") <= area.width ? " " : "";
    int rank = MAX_RANK;
    while (rank > 0 && draw_keys(app, ruler, rank, padding) > area.width)
        rank--;
    draw_fill(area, INK_KEY_LABEL);
    draw_keys(app, area, rank, padding);
}
