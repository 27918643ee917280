#include "base/exact_sum.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Word k counts units of 2^(32 k - 1074), and may run ahead of its carries up to SLACK. The last
 * two words count the infinities; a NaN counts as one of each sign. */
enum { DIGITS = PERI_EXACT_WORDS - 2, PLUS_INFINITY = DIGITS, MINUS_INFINITY, LOWEST_BIT = -1074 };
#define BASE ((int64_t)1 << 32)
#define SLACK ((int64_t)1 << 42)

static void carry(int64_t *words) {
    for (size_t k = 0; k + 1 < DIGITS; k++) {
        const int64_t digit = words[k] & (BASE - 1);
        words[k + 1] += (words[k] - digit) / BASE;
        words[k] = digit;
    }
}

void peri_exact_add(peri_exact_sum *sum, double term) {
    if (!isfinite(term)) {
        sum->words[PLUS_INFINITY] += !(term < 0);
        sum->words[MINUS_INFINITY] += !(term > 0);
        return;
    }
    uint64_t bits;
    memcpy(&bits, &term, sizeof bits);
    const uint64_t unit = (uint64_t)1 << 52, exponent = bits >> 52 & 0x7ff;
    const uint64_t mantissa = bits % unit + (exponent ? unit : 0);
    const uint64_t place = exponent ? exponent - 1 : 0, upper = mantissa >> (32 - place % 32);
    const uint32_t digits[] = {(uint32_t)(mantissa << place % 32), (uint32_t)upper,
                               (uint32_t)(upper >> 32)};
    const int64_t sign = 1 - 2 * (int64_t)(bits >> 63);
    int64_t *words = sum->words + place / 32;
    bool full = false;
    for (size_t k = 0; k < 3; k++) {
        words[k] += sign * digits[k];
        full |= (uint64_t)(words[k] + SLACK) > 2 * SLACK;
    }
    if (full)
        carry(sum->words);
}

enum { LANES = 8 };

/* Compilers do not find these vectors by themselves, and run out of registers. */
typedef double two __attribute__((vector_size(16)));
typedef int64_t two_words __attribute__((vector_size(16)));

static two load(const double *values) {
    two pair;
    memcpy(&pair, values, sizeof pair);
    return pair;
}

static two magnitudes(two pair) {
    return (two)((two_words)pair & INT64_MAX);
}

static double sum_lanes(const two v[LANES / 2]) {
    const two sum = (v[0] + v[1]) + (v[2] + v[3]);
    return sum[0] + sum[1];
}

/* Takes from each term what is a multiple of the last bit of `pivot`, a power of two, and returns
 * the exact sum of those parts (Rump, Ogita and Oishi 2008). `size` sums the magnitudes left. */
static double extract(double *terms, size_t count, double pivot, double *size) {
    two taken[LANES / 2] = {0}, left[LANES / 2] = {0};
    for (double *group = terms; group < terms + count; group += LANES) {
#pragma GCC unroll 4
        for (size_t k = 0; k < LANES / 2; k++) {
            two rest = load(group + 2 * k);
            const two part = (pivot + rest) - pivot;
            rest -= part;
            memcpy(group + 2 * k, &rest, sizeof rest);
            taken[k] += part;
            left[k] += magnitudes(rest);
        }
    }
    *size = sum_lanes(left);
    return sum_lanes(taken);
}

void peri_exact_add_block(peri_exact_sum *sum, double terms[PERI_EXACT_BLOCK], size_t count) {
    for (; count % LANES; count++)
        terms[count] = 0;
    two sizes[LANES / 2] = {0};
    for (const double *group = terms; group < terms + count; group += LANES) {
#pragma GCC unroll 4
        for (size_t k = 0; k < LANES / 2; k++)
            sizes[k] += magnitudes(load(group + 2 * k));
    }
    double size = sum_lanes(sizes);
    /* Each pass takes over 40 bits, so two or three are usual. */
    while (size > 0x1p-900 && size < 0x1p+1000)
        peri_exact_add(sum, extract(terms, count, ldexp(4, ilogb(size)), &size));
    for (size_t i = 0; size != 0 && i < count; i++)
        peri_exact_add(sum, terms[i]);
}

void peri_exact_merge(peri_exact_sum *sum, const peri_exact_sum *part) {
    for (size_t k = 0; k < PERI_EXACT_WORDS; k++)
        sum->words[k] += part->words[k];
    carry(sum->words);
}

/* Of digits that are carried and not negative. */
static double round_digits(const int64_t *words) {
    int top = DIGITS - 1;
    if (words[top] != 0)
        return INFINITY;
    while (top > 1 && words[top] == 0)
        top--;
    uint64_t leading = (uint64_t)words[top] << 32 | (uint64_t)words[top - 1];
    if (top == 1)
        return ldexp((double)leading, LOWEST_BIT);
    const int shift = __builtin_clzll(leading);
    const uint64_t next = (uint64_t)words[top - 2] << shift;
    bool rest = (uint32_t)next != 0; /* the bits below the leading 64 only break a tie */
    for (int k = 0; k < top - 2; k++)
        rest |= words[k] != 0;
    leading = leading << shift | next >> 32 | rest;
    return ldexp((double)leading, 32 * (top - 1) - shift + LOWEST_BIT);
}

double peri_exact_total(const peri_exact_sum *sum) {
    peri_exact_sum own = *sum;
    int64_t *words = own.words;
    if (words[PLUS_INFINITY] || words[MINUS_INFINITY])
        return !words[MINUS_INFINITY] ? INFINITY : !words[PLUS_INFINITY] ? -INFINITY : NAN;
    carry(words);
    if (words[DIGITS - 1] >= 0)
        return round_digits(words);
    for (size_t k = 0; k < DIGITS; k++)
        words[k] = -words[k];
    carry(words);
    return -round_digits(words);
}
