#include "simulate/payload.h"

#include <math.h>

#define ENDPOINT_KEV 18.575
#define ELECTRON_KEV 511.0
#define FULL_SCALE_KEV 32.0
#define RESOLUTION_KEV 0.3 /* full width at half maximum */
#define ENERGY_UNITS_PER_KEV ((1 << ENERGY_BITS) / FULL_SCALE_KEV)

enum { BASELINE = 2000, PULSE_START = 64, RISE_SAMPLES = 8, TICKS_PER_EVENT = 4 };

const char *mode_sequence(enum mode mode, bool big_endian) {
    return mode == MODE_COUNT || mode == MODE_PATTERN || mode == MODE_EVENTS
               ? "offset=0,width=8,order=le"
           : big_endian ? "tristan,order=be"
                        : "tristan";
}

/* Tritium's beta spectrum: phase space times the Fermi function for helium, not relativistic. */
static double beta_density(double kev) {
    double total = kev + ELECTRON_KEV, momentum = sqrt(total * total - ELECTRON_KEV * ELECTRON_KEV);
    double coulomb = 2 * M_PI * 2 / 137.036 * total / momentum;
    return coulomb / (1 - exp(-coulomb)) * momentum * total * (ENDPOINT_KEV - kev) *
           (ENDPOINT_KEV - kev);
}

static void tabulate_spectrum(uint32_t energies[SPECTRUM_STEPS + 1]) {
    const int slices = 16 * SPECTRUM_STEPS;
    const double width = ENDPOINT_KEV / slices;
    double all = 0, below = 0;
    for (int i = 0; i < slices; i++) {
        all += beta_density((i + 0.5) * width);
    }
    for (int i = 0, step = 0; i < slices; i++) {
        for (; step < SPECTRUM_STEPS && below >= all * step / SPECTRUM_STEPS; step++) {
            energies[step] = (uint32_t)(i * width * ENERGY_UNITS_PER_KEV);
        }
        below += beta_density((i + 0.5) * width);
    }
    energies[SPECTRUM_STEPS] = (uint32_t)(ENDPOINT_KEV * ENERGY_UNITS_PER_KEV);
}

static uint32_t pattern_header(const struct detector *detector) {
    return MAX(PATTERN_HEADER_BYTES, roundup(detector->sequence.min_length, 2));
}

int detector_prepare(struct detector *detector, daq_error *error) {
    const uint32_t min[] = {0,
                            WAVEFORM_HEADER_BYTES,
                            EVENT_BYTES,
                            EVENT_BYTES,
                            EVENT_BYTES,
                            pattern_header(detector) + 2};
    const uint32_t multiple[] = {1, 2, 2, EVENT_BYTES, EVENT_BYTES, 2};
    uint32_t shortest = MAX(min[detector->mode], detector->sequence.min_length);
    if (detector->size < shortest || detector->size % multiple[detector->mode] != 0) {
        return fail_usage(error,
                          "--size %u does not suit this mode and counter.\nGive a multiple of %u, "
                          "and at least %u.",
                          detector->size,
                          multiple[detector->mode],
                          shortest);
    }
    tabulate_spectrum(detector->energies);
    return 0;
}

/* Nearly normal, with a standard deviation of 147.8: the sum of four bytes. */
static int32_t noise(uint64_t bits) {
    return (int32_t)((bits & 0xff) + (bits >> 8 & 0xff) + (bits >> 16 & 0xff) +
                     (bits >> 24 & 0xff)) -
           510;
}

static uint32_t draw_energy(const struct detector *detector, uint64_t *random) {
    const int32_t blur = (int32_t)(RESOLUTION_KEV / 2.355 * ENERGY_UNITS_PER_KEV / 147.8);
    uint64_t bits = random_next(random);
    const uint32_t *quantile = &detector->energies[(bits >> 32) % SPECTRUM_STEPS];
    int64_t energy = quantile[0] + (int64_t)((quantile[1] - quantile[0]) * (bits >> 48) >> 16) +
                     noise(bits) * blur;
    return (uint32_t)(energy < 0 ? -energy : energy);
}

static uint32_t draw_channel(const struct detector *detector, uint64_t bits) {
    return (uint32_t)((bits & UINT32_MAX) * detector->tiles * CHANNELS_PER_TILE >> 32);
}

static uint32_t write_event(const struct detector *detector,
                            uint64_t *random,
                            uint64_t id,
                            uint64_t number,
                            uint8_t *event) {
    uint64_t bits = random_next(random);
    uint32_t energy = draw_energy(detector, random);

    /* Most events are clean, in class 0. Each further class is four times rarer. */
    uint8_t class = (uint8_t)(__builtin_ctzll(bits >> 32 | 1u << 2 * (SIMULATED_CLASSES - 1)) / 2);
    store_number(event + EVENT_ID, 2, detector->big_endian, id);
    store_number(event + EVENT_CHANNEL, 2, detector->big_endian, draw_channel(detector, bits));
    store_number(event + EVENT_ENERGY, 3, detector->big_endian, energy);
    event[EVENT_TRIGGER] = 1;
    event[EVENT_CLASS] = class;
    event[EVENT_MULTIPLICITY] = class + 1;
    store_number(
        event + EVENT_TIME, 6, detector->big_endian, number * TICKS_PER_EVENT + (bits >> 62));
    return energy;
}

/* A preamplifier's pulse on a noisy baseline: a quick rise, and an exponential decay. */
static void write_pulse(const struct detector *detector,
                        uint64_t *random,
                        uint32_t energy,
                        uint8_t *samples,
                        uint32_t bytes) {
    uint32_t height = 0;
    for (uint32_t i = 0; i < bytes / 2; i++) {
        height += i >= PULSE_START && i < PULSE_START + RISE_SAMPLES ? energy / RISE_SAMPLES : 0;
        height -= height >> 9;
        store_number(
            samples + 2 * i,
            2,
            detector->big_endian,
            (uint16_t)(BASELINE + (int32_t)(height >> 9) + noise(random_next(random)) / 16));
    }
}

static void write_words(const struct detector *detector, uint64_t index, uint8_t *payload) {
    uint32_t header = pattern_header(detector), words = (detector->size - header) / 2;
    memset(payload, 0, header);
    for (uint32_t i = 0; i < words; i++) {
        store_number(payload + header + 2 * i, 2, detector->big_endian, index * words + i);
    }
}

void detector_write(const struct detector *detector,
                    uint32_t stream,
                    uint64_t index,
                    uint8_t *payload) {
    uint64_t random = detector->seed;
    random = random_next(&random) ^ stream;
    random = random_next(&random) ^ index;
    random = random_next(&random);
    uint32_t size = detector->size, energy;
    switch (detector->mode) {
    case MODE_COUNT:
        memset(payload, (int)(random & 0xff), size);
        break;
    case MODE_WAVEFORM:
        memset(payload, 0, WAVEFORM_HEADER_BYTES);
        store_number(payload + EVENT_CHANNEL,
                     2,
                     detector->big_endian,
                     draw_channel(detector, random_next(&random)));
        energy = draw_energy(detector, &random);
        write_pulse(detector,
                    &random,
                    energy,
                    payload + WAVEFORM_HEADER_BYTES,
                    size - WAVEFORM_HEADER_BYTES);
        break;
    case MODE_LISTWAVE:
        energy = write_event(detector, &random, index, index, payload);
        write_pulse(detector, &random, energy, payload + EVENT_BYTES, size - EVENT_BYTES);
        break;
    case MODE_PATTERN:
        write_words(detector, index, payload);
        break;
    default:
        for (uint32_t i = 0; i < size / EVENT_BYTES; i++) {
            write_event(detector,
                        &random,
                        index,
                        index * (size / EVENT_BYTES) + i,
                        payload + i * EVENT_BYTES);
        }
    }
    sequence_write(&detector->sequence, payload, size, index, stream);
}
