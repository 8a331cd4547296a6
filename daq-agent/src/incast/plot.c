/* This file plots goodput, loss and latency against load, as three panels of one SVG. */
#include <inttypes.h>
#include <math.h>

#include "incast/incast.h"

/* These are in pixels. WIDTH and HEIGHT are those of the area within a panel's axes. */
enum {
    PANEL_WIDTH = 360,
    LEFT = 62,
    WIDTH = 280,
    TOP = 84,
    HEIGHT = 220,
};

enum panel { GOODPUT_PANEL, LOSS_PANEL, LATENCY_PANEL, PANELS };

enum quantity { GOODPUT, DELIVERED, LOSS, MEDIAN, TAIL };

struct curve {
    enum panel panel;
    enum path path;
    enum quantity quantity;
    bool is_dashed;
};

static const struct curve curves[] = {
    {GOODPUT_PANEL, DIRECT, GOODPUT, false},
    {GOODPUT_PANEL, DIRECT, DELIVERED, true},
    {GOODPUT_PANEL, RELAYED, GOODPUT, false},
    {LOSS_PANEL, DIRECT, LOSS, false},
    {LOSS_PANEL, RELAYED, LOSS, false},
    {LATENCY_PANEL, DIRECT, MEDIAN, false},
    {LATENCY_PANEL, DIRECT, TAIL, true},
    {LATENCY_PANEL, RELAYED, MEDIAN, false},
    {LATENCY_PANEL, RELAYED, TAIL, true},
};

static const char *const colours[PATHS] = {"#D55E00", "#0072B2"};

struct axis {
    double step;
    double end;
};

static double value_of(const struct curve *curve, const struct load_result *load) {
    const struct trial_result *result = &load->paths[curve->path];
    switch (curve->quantity) {
    case GOODPUT:
        return 100 * result->goodput;
    case DELIVERED:
        return 100 * result->delivered;
    case LOSS:
        return 100 * (double)result->lost / (double)result->sent;
    case MEDIAN:
        return result->p50_ms;
    case TAIL:
        return result->p99_ms;
    }
    return NAN;
}

/* Chooses the smallest step of 1, 2 or 5 times a power of ten that needs at most six ticks. */
static struct axis axis_up_to(double highest) {
    static const double multiples[] = {1, 2, 5};
    const double max_ticks = 6;
    double decade = pow(10, floor(log10(highest / max_ticks)));
    double step = 10 * decade;
    for (size_t i = 0; i < COUNT_OF(multiples); i++) {
        if (highest / decade <= max_ticks * multiples[i]) {
            step = multiples[i] * decade;
            break;
        }
    }
    return (struct axis){.step = step, .end = ceil(highest / step - 1e-9) * step};
}

static void draw_curve(FILE *out,
                       const struct curve *curve,
                       struct axis x,
                       struct axis y,
                       const struct load_result *loads,
                       size_t count) {
    const char *colour = colours[curve->path];
    double last_x = NAN;
    double last_y = NAN;
    for (const struct load_result *load = loads; load < loads + count; load++) {
        double at_x = WIDTH * (double)load->percent / x.end;
        double at_y = HEIGHT * (1 - value_of(curve, load) / y.end);
        if (!isnan(at_y) && !isnan(last_y)) {
            fprintf(out,
                    "<path d='M%.1f,%.1fL%.1f,%.1f' stroke='%s' stroke-width='2'%s/>\n",
                    last_x,
                    last_y,
                    at_x,
                    at_y,
                    colour,
                    curve->is_dashed ? " stroke-dasharray='5 4'" : "");
        }
        if (!isnan(at_y)) {
            fprintf(out,
                    "<circle cx='%.1f' cy='%.1f' r='3.5' stroke='%s' fill='%s'/>\n",
                    at_x,
                    at_y,
                    colour,
                    curve->is_dashed ? "white" : colour);
        }
        last_x = at_x;
        last_y = at_y;
    }
}

static void draw_axes(
    FILE *out, struct axis x, struct axis y, const char *title, const char *note) {
    for (int i = 0; i * y.step <= y.end * 1.001; i++) {
        double at = HEIGHT * (1 - i * y.step / y.end);
        fprintf(out,
                "<path d='M0,%.1fh%d' stroke='#d9dee6'/><text x='-8' y='%.1f' "
                "text-anchor='end'>%g</text>\n",
                at,
                WIDTH,
                at + 4,
                i * y.step);
    }
    for (int i = 0; i * x.step <= x.end * 1.001; i++) {
        fprintf(out,
                "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
                WIDTH * i * x.step / x.end,
                HEIGHT + 19,
                i * x.step);
    }
    fprintf(out,
            "<text y='-28' font-weight='bold'>%s</text><text y='-12' fill='#586373'>%s</text>\n",
            title,
            note);
    fprintf(out,
            "<text x='%d' y='%d' text-anchor='middle'>Offered load, %% of the theoretical "
            "goodput</text>\n",
            WIDTH / 2,
            HEIGHT + 40);
}

static const char *panel_note(enum panel panel, const struct load_result *loads, size_t count) {
    if (panel == GOODPUT_PANEL) {
        return "Complete events; dashed: all data that arrived";
    }
    if (panel == LOSS_PANEL) {
        return "";
    }
    for (size_t i = 0; i < count; i++) {
        if (loads[i].paths[DIRECT].complete > 0) {
            return "Of complete events. Median; dashed: p99";
        }
    }
    return "Median; dashed: p99. No direct event was complete";
}

/* A panel of percentages always reaches 100, and that of latencies must reach above 0. */
static double highest_value(enum panel panel, const struct load_result *loads, size_t count) {
    double highest = panel == LATENCY_PANEL ? 0.001 : 100;
    for (size_t i = 0; i < COUNT_OF(curves); i++) {
        if (curves[i].panel != panel) {
            continue;
        }
        for (size_t load = 0; load < count; load++) {
            highest = fmax(highest, value_of(&curves[i], &loads[load]));
        }
    }
    return highest;
}

static void draw_panel(FILE *out, enum panel panel, const struct load_result *loads, size_t count) {
    static const char *const titles[PANELS] = {
        [GOODPUT_PANEL] = "Goodput, % of the theoretical",
        [LOSS_PANEL] = "Packets lost, %",
        [LATENCY_PANEL] = "Collection latency, ms",
    };
    struct axis x = axis_up_to((double)loads[count - 1].percent);
    struct axis y = axis_up_to(highest_value(panel, loads, count));
    fprintf(out, "<g transform='translate(%d,%d)'>\n", (int)panel * PANEL_WIDTH + LEFT, TOP);
    draw_axes(out, x, y, titles[panel], panel_note(panel, loads, count));
    for (size_t i = 0; i < COUNT_OF(curves); i++) {
        if (curves[i].panel == panel) {
            draw_curve(out, &curves[i], x, y, loads, count);
        }
    }
    fputs("</g>\n", out);
}

void plot_write(FILE *out,
                const struct incast *incast,
                const struct load_result *loads,
                size_t count) {
    const struct readout *readout = &incast->readout;
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
            "font-size='12' fill='#1c2430'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            PANELS * PANEL_WIDTH + 40,
            TOP + HEIGHT + 54);
    fprintf(out,
            "<text x='%d' y='24' font-size='13'><tspan fill='%s' font-weight='bold'>&#9679; "
            "Direct</tspan>"
            "<tspan dx='16' fill='%s' font-weight='bold'>&#9679; Through the relay</tspan><tspan "
            "dx='24'>%" PRIu64 " sources of %g KiB to %" PRIu64
            " collectors, each behind %sbit/s and a buffer of %g KiB</tspan></text>\n",
            LEFT,
            colours[DIRECT],
            colours[RELAYED],
            readout->sources,
            (double)readout->fragment_bytes / KIB,
            readout->collectors,
            scaled_text((double)incast->link_bps).text,
            (double)incast->buffer_bytes / KIB);
    for (enum panel panel = GOODPUT_PANEL; panel < PANELS; panel++) {
        draw_panel(out, panel, loads, count);
    }
    fputs("</svg>\n", out);
}
