#include "draw/charts.h"

static int steps_of(double share, int most)
{
    int steps = (int)(ROCE_MIN(share, 1) * most + 0.5);
    return share > 0 ? ROCE_MAX(steps, 1) : 0;
}

void draw_bar(struct area area, enum ink ink, double share)
{
    int steps = steps_of(share, area.width * GLYPH_STEPS);
    for (int x = 0; steps > 0; x++, steps -= GLYPH_STEPS)
        draw_text(area, x, 0, ink, area.glyphs->widening[ROCE_MIN(steps, GLYPH_STEPS)]);
}

void draw_gauge(struct area area, enum ink ink, double share)
{
    draw_text(take_left(&area, 1), 0, 0, INK_FAINT, "[");
    draw_text(take_right(&area, 1), 0, 0, INK_FAINT, "]");
    draw_bar(area, ink, share);
}

void draw_columns(struct area area, enum ink ink, const double *values, double full)
{
    /* The top stays free, or strips on neighbouring rows would run together. */
    int most = area.height * GLYPH_STEPS - 1;

    for (int x = 0; x < ROCE_MIN(area.width, CHART_MAX_WIDTH); x++) {
        int steps = values[x] > 0 ? steps_of(values[x] / full, most) : 0;
        if (values[x] == 0)
            draw_text(area, x, area.height - 1, INK_FAINT, area.glyphs->baseline);
        for (int y = area.height - 1; steps > 0; y--, steps -= GLYPH_STEPS)
            draw_text(area, x, y, ink, area.glyphs->rising[ROCE_MIN(steps, GLYPH_STEPS)]);
    }
}

double largest_of(const double *values, int count)
{
    double largest = 0;
    for (int i = 0; i < count; i++)
        largest = ROCE_MAX(largest, values[i]);
    return largest;
}
