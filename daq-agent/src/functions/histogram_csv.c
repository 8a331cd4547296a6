/* This file writes the histograms as CSV, with one row for each bin that is not empty. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "functions/histogram.h"

enum {
    MAX_ROW_BYTES = 64,
    /* Most bins are empty, so they are tested in chunks of this many. */
    CHUNK_BINS = 16,
};

#define CSV_HEADER "Channel,Histo,Energy,Freq\n"

struct csv {
    int file;
    int failure;
    off_t written;
    size_t length;
    char text[1 << 18];
    size_t carry_count;
    size_t next_carry;
    uint32_t carries[MAX_CARRIES];
};

static void flush(struct csv *csv) {
    if (csv->failure == 0) {
        csv->failure = file_write_at(csv->file, csv->text, csv->length, csv->written);
    }
    csv->written += (off_t)csv->length;
    csv->length = 0;
}

/* There may be hundreds of millions of rows, which is too many for printf. */
static void put_number(struct csv *csv, uint64_t number, char after) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    while (first < sizeof digits) {
        csv->text[csv->length++] = digits[first++];
    }
    csv->text[csv->length++] = after;
}

static int compare_carries(const void *left, const void *right) {
    return compare_u64(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void sort_carries(struct csv *csv, const struct histograms *histograms) {
    for (uint32_t i = 0; i < MIN(histograms->carry_count, MAX_CARRIES); i++) {
        uint32_t carry = histograms->carries[i];
        if (carry != 0) {
            csv->carries[csv->carry_count++] = carry - 1;
        }
    }
    qsort(csv->carries, csv->carry_count, sizeof csv->carries[0], compare_carries);
}

static bool has_carry_before(const struct csv *csv, size_t end) {
    return csv->next_carry < csv->carry_count && csv->carries[csv->next_carry] < end;
}

static bool is_chunk_empty(const struct csv *csv,
                           const struct histograms *histograms,
                           size_t first) {
    uint32_t any = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < CHUNK_BINS; i++) {
        any |= atomic_load_explicit(&histograms->bins[first + i], memory_order_relaxed);
    }
    return any == 0 && !has_carry_before(csv, first + CHUNK_BINS);
}

static void put_bin(struct csv *csv, const struct histograms *histograms, size_t index) {
    uint64_t count = atomic_load_explicit(&histograms->bins[index], memory_order_relaxed);
    while (csv->next_carry < csv->carry_count && csv->carries[csv->next_carry] == index) {
        count += UINT64_C(1) << 32;
        csv->next_carry++;
    }
    if (count > 0) {
        uint32_t histogram = (uint32_t)(index >> histograms->bin_bits);
        put_number(csv, histogram / histograms->classes, ',');
        put_number(csv, histogram % histograms->classes, ',');
        put_number(csv, index & ((1u << histograms->bin_bits) - 1), ',');
        put_number(csv, count, '\n');
    }
}

static int write_rows(struct csv *csv,
                      const struct histograms *histograms,
                      const atomic_bool *cancel) {
    csv->length = strlen(CSV_HEADER);
    memcpy(csv->text, CSV_HEADER, csv->length);
    sort_carries(csv, histograms);

    size_t size = histograms_size(histograms);
    for (size_t first = 0; first < size && csv->failure == 0; first += CHUNK_BINS) {
        if (cancel && atomic_load_explicit(cancel, memory_order_relaxed)) {
            return ECANCELED;
        }
        if (is_chunk_empty(csv, histograms, first)) {
            continue;
        }
        for (size_t index = first; index < first + CHUNK_BINS; index++) {
            put_bin(csv, histograms, index);
        }
        if (csv->length + CHUNK_BINS * MAX_ROW_BYTES > sizeof csv->text) {
            flush(csv);
        }
    }

    flush(csv);
    if (csv->failure != 0) {
        return csv->failure;
    }
    if (fdatasync(csv->file) < 0) {
        return errno;
    }
    return 0;
}

int histograms_write_csv(const struct histograms *histograms, int file, const atomic_bool *cancel) {
    struct csv *csv = calloc(1, sizeof *csv);
    int failure = ENOMEM;
    if (csv) {
        csv->file = file;
        failure = write_rows(csv, histograms, cancel);
        free(csv);
    }
    if (close(file) < 0 && failure == 0) {
        failure = errno;
    }
    return failure;
}
