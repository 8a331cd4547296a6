#include <inttypes.h>
#include <stdio.h>

#include "account/sequence.h"
#include "account/tracker.h"
#include "net/frame.h"

#define SLS "offset=0,width=8,packet-offset=12,packet-width=4,key-offset=32,key-width=6"

static const struct preset {
    const char *name, *settings;
    enum sequence_layout layout;
    uint32_t header_bytes;
} presets[] = {
    {"sls", SLS, LAYOUT_FIELDS, 48},
    {"jungfrau", SLS ",packets=128", LAYOUT_FIELDS, 48},
    {"moench", SLS ",packets=50", LAYOUT_FIELDS, 48},
    {"eiger", SLS ",packets=64", LAYOUT_FIELDS, 48},
    {"ess", "offset=26,width=4,key-offset=8,key-width=1", LAYOUT_FIELDS, 30},
    {"spead-64-48", "width=6,order=be", LAYOUT_SPEAD, 40},
    {"spead-64-40", "width=5,order=be", LAYOUT_SPEAD, 40},
    {"vita49", "offset=1,width=1,mask=0x0f,order=be,key-offset=4,key-width=4", LAYOUT_VITA, 8},
    {"lofar", "width=8,clock=200", LAYOUT_LOFAR, 16},
    {"chime", "offset=8,width=8", LAYOUT_CHIME, 28},
    {"vdif",
     "offset=0,width=4,mask=0x3fffffff,packet-offset=4,packet-width=3,key-offset=12,key-width=4,"
     "key-mask=0x3ffffff",
     LAYOUT_FIELDS,
     16},
    {"tristan", "offset=0,width=2", LAYOUT_FIELDS, 2},
};

#define KEYS \
    "offset|width|mask|packet-offset|packet-width|packet-mask|key-offset|key-width|key-mask|step|" \
    "packets|clock|window|order|by"
enum {
    COUNTER_KEYS = 6,
    FIELD_KEYS = 9,
    KEY_STEP = FIELD_KEYS,
    KEY_PACKETS,
    KEY_CLOCK,
    KEY_WINDOW,
    KEY_ORDER,
    KEY_BY
};

static int set_field(
    struct field *field, int part, const char *name, const char *value, daq_error *error) {
    static const uint64_t min[] = {0, 1, 1}, max[] = {MAX_PAYLOAD - 1, 8, UINT64_MAX};
    uint64_t number;
    if (parse_number(name, value, min[part], max[part], &number, error) < 0) {
        return -1;
    }
    field->offset = part == 0 ? (uint32_t)number : field->offset;
    field->width = part == 1 ? (uint32_t)number : field->width;
    field->mask = part == 2 ? number : field->mask;
    return 0;
}

static int set_key(struct sequence_spec *spec,
                   const char *key,
                   const char *value,
                   daq_error *error) {
    char name[64];
    snprintf(name, sizeof name, "--sequence's %s", key);
    int which, choice = 0, result;
    if (parse_choice("A key of --sequence", key, KEYS, &which, error) < 0) {
        return -1;
    }
    if (which < COUNTER_KEYS && spec->layout != LAYOUT_FIELDS) {
        return fail_usage(
            error,
            "The preset %s finds its counter by itself, and takes no %s.\nLeave it out.",
            spec->preset,
            key);
    }
    switch (which) {
    case KEY_STEP:
        return parse_number(name, value, 1, UINT32_MAX, &spec->step, error);
    case KEY_PACKETS:
        return parse_number(name, value, 1, 1 << 24, &spec->packets, error);
    case KEY_CLOCK:
        result = parse_choice(name, value, "160|200", &choice, error);
        spec->clock_mhz = choice ? 200 : 160;
        return result;
    case KEY_WINDOW:
        return parse_number(name, value, 1, TRACKER_WINDOW, &spec->window, error);
    case KEY_ORDER:
        result = parse_choice(name, value, "le|be", &choice, error);
        spec->big_endian = choice;
        return result;
    case KEY_BY:
        result = parse_choice(name, value, "flow|sender|port|key", &choice, error);
        spec->identity = (enum stream_identity)choice;
        return result;
    default:
        return set_field((struct field *[]){&spec->counter, &spec->packet, &spec->key}[which / 3],
                         which % 3,
                         name,
                         value,
                         error);
    }
}

static const struct preset *find_preset(const char *name, daq_error *error) {
    char names[256] = "";
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        if (strcasecmp(name, presets[i].name) == 0) {
            return &presets[i];
        }
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s, ", presets[i].name);
    }
    error_set(error,
              EXIT_USAGE,
              "--sequence has no preset '%s'.\nGive one of %sor the counter's place: "
              "offset=0,width=8,order=le.",
              name,
              names);
    return NULL;
}

static int set_all(struct sequence_spec *spec, const char *text, daq_error *error) {
    char copy[512], *rest = copy, *key, *value;
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy) {
        return fail_usage(error,
                          "--sequence is longer than %zu characters.\nGive each key once.",
                          sizeof copy - 1);
    }
    for (bool is_first = true; next_pair(&rest, &key, &value); is_first = false) {
        if (value) {
            if (set_key(spec, key, value, error) < 0) {
                return -1;
            }
            continue;
        }
        if (!is_first) {
            return fail_usage(error,
                              "'%s' in --sequence has no value.\nA preset comes first, and the "
                              "rest is KEY=VALUE: sls,packets=64.",
                              key);
        }
        const struct preset *preset = find_preset(key, error);
        if (!preset || set_all(spec, preset->settings, error) < 0) {
            return -1;
        }
        spec->preset = preset->name;
        spec->layout = preset->layout;
        spec->min_length = preset->header_bytes;
    }
    return 0;
}

static int finish_field(struct sequence_spec *spec,
                        struct field *field,
                        const char *prefix,
                        daq_error *error) {
    if (field->width == 0) {
        bool is_meant = field == &spec->counter || field->offset != 0 || field->mask != 0;
        return is_meant
                   ? fail_usage(
                         error,
                         "--sequence has no %swidth.\nAdd the field's size in bytes: %swidth=4.",
                         prefix,
                         prefix)
                   : 0;
    }
    uint64_t all = UINT64_MAX >> (64 - 8 * field->width);
    field->mask = field->mask ? field->mask : all;
    uint64_t bits = field->mask >> __builtin_ctzll(field->mask);
    if (field->mask > all || (field != &spec->key && (bits & (bits + 1)) != 0)) {
        return fail_usage(error,
                          "--sequence's %smask 0x%" PRIx64
                          " does not fit.\nGive adjacent bits within the field's %u bytes.",
                          prefix,
                          field->mask,
                          field->width);
    }
    spec->min_length = MAX(spec->min_length, field->offset + field->width);
    return 0;
}

int sequence_parse(const char *text, struct sequence_spec *spec, daq_error *error) {
    *spec = (struct sequence_spec){.is_set = true, .step = 1};
    if (set_all(spec, text, error) < 0 || finish_field(spec, &spec->counter, "", error) < 0 ||
        finish_field(spec, &spec->packet, "packet-", error) < 0 ||
        finish_field(spec, &spec->key, "key-", error) < 0) {
        return -1;
    }
    if (spec->packet.width && !spec->packets) {
        return fail_usage(error,
                          "--sequence does not say how many packets make a frame (for VDIF, a "
                          "second).\nAdd it: %s,packets=N.",
                          text);
    }
    if (spec->packets && !spec->packet.width && spec->layout != LAYOUT_SPEAD) {
        return fail_usage(error,
                          "--sequence has packets, but no place for the packet's number.\nAdd "
                          "packet-offset and packet-width.");
    }
    if (spec->clock_mhz && spec->layout != LAYOUT_LOFAR) {
        return fail_usage(error, "--sequence has a clock, which only lofar takes.\nLeave it out.");
    }
    uint64_t steps = (spec->counter.mask >> __builtin_ctzll(spec->counter.mask)) / spec->step;
    if (steps < 3 || (!spec->packets && spec->window > steps / 2 + 1)) {
        return fail_usage(error,
                          "--sequence's counter wraps after %" PRIu64
                          " packets, which is too soon to follow.\n"
                          "Give a wider counter, or a smaller step or window.",
                          steps + 1);
    }
    return 0;
}
