/* Goodput, loss and latency against load, as one SVG. */
#include <inttypes.h>
#include <math.h>

#include "incast/incast.h"

enum { PANEL = 360, LEFT = 62, WIDTH = 280, TOP = 84, HEIGHT = 220, PANELS = 3 };

enum quantity { GOODPUT, DELIVERED, LOSS, MEDIAN, TAIL };

static const struct curve {
    int panel;
    enum path path;
    enum quantity quantity;
    bool is_dashed;
} curves[] = {{0, DIRECT, GOODPUT, false},
              {0, DIRECT, DELIVERED, true},
              {0, RELAYED, GOODPUT, false},
              {1, DIRECT, LOSS, false},
              {1, RELAYED, LOSS, false},
              {2, DIRECT, MEDIAN, false},
              {2, DIRECT, TAIL, true},
              {2, RELAYED, MEDIAN, false},
              {2, RELAYED, TAIL, true}};

static const char *const colours[PATHS] = {"#D55E00", "#0072B2"};

struct axis {
    double step, end;
};

static double value_of(const struct curve *curve, const struct load_result *load) {
    const struct trial_result *result = &load->paths[curve->path];
    const double values[] = {100 * result->goodput,
                             100 * result->delivered,
                             100 * (double)result->lost / (double)result->sent,
                             result->p50_ms,
                             result->p99_ms};
    return values[curve->quantity];
}

static struct axis axis_up_to(double highest) {
    double decade = pow(10, floor(log10(highest / 6))), ticks = highest / decade;
    double step = decade * (ticks <= 6 ? 1 : ticks <= 12 ? 2 : ticks <= 30 ? 5 : 10);
    return (struct axis){step, ceil(highest / step - 1e-9) * step};
}

static void draw_curve(FILE *out,
                       const struct curve *curve,
                       struct axis x,
                       struct axis y,
                       const struct load_result *loads,
                       size_t count) {
    const char *colour = colours[curve->path];
    double last_x = NAN, last_y = NAN;
    for (const struct load_result *load = loads; load < loads + count; load++) {
        double at_x = WIDTH * (double)load->percent / x.end,
               at_y = HEIGHT * (1 - value_of(curve, load) / y.end);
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

static void draw_panel(FILE *out, int panel, const struct load_result *loads, size_t count) {
    static const char *const titles[] = {
        "Goodput, % of the theoretical", "Packets lost, %", "Collection latency, ms"};
    const char *notes[] = {"Complete events; dashed: all data that arrived",
                           "",
                           "Median; dashed: p99. No direct event was complete"};
    double highest = panel == 2 ? 0.001 : 100;
    for (const struct load_result *load = loads; load < loads + count; load++) {
        notes[2] =
            load->paths[DIRECT].complete > 0 ? "Of complete events. Median; dashed: p99" : notes[2];
        for (const struct curve *curve = curves; curve < curves + COUNT_OF(curves); curve++) {
            highest = curve->panel == panel ? fmax(highest, value_of(curve, load)) : highest;
        }
    }
    struct axis x = axis_up_to((double)loads[count - 1].percent), y = axis_up_to(highest);
    fprintf(out, "<g transform='translate(%d,%d)'>\n", panel * PANEL + LEFT, TOP);
    draw_axes(out, x, y, titles[panel], notes[panel]);
    for (const struct curve *curve = curves; curve < curves + COUNT_OF(curves); curve++) {
        if (curve->panel == panel) {
            draw_curve(out, curve, x, y, loads, count);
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
            PANELS * PANEL + 40,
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
    for (int panel = 0; panel < PANELS; panel++) {
        draw_panel(out, panel, loads, count);
    }
    fputs("</svg>\n", out);
}
