#include "base/random.h"

#include "base/vec3.h"

/* One SplitMix64 step from the state `key ^ word`: every input bit reaches every output bit. */
uint64_t peri_hash(uint64_t key, uint64_t word) {
    uint64_t bits = (key ^ word) + 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static double open_unit_interval(uint64_t bits) {
    return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

peri_stream peri_stream_of(uint64_t seed, const char *name) {
    uint64_t key = peri_hash(0, seed);
    for (; *name; name++)
        key = peri_hash(key, (unsigned char)*name);
    return (peri_stream){key};
}

double peri_uniform(peri_stream stream, uint64_t index, uint64_t draw) {
    return open_unit_interval(peri_hash(peri_hash(stream.key, index), draw));
}

double peri_normal(peri_stream stream, uint64_t index, uint64_t draw) {
    const uint64_t bits = peri_hash(peri_hash(stream.key, index), draw);
    const double radius = sqrt(-2 * log(open_unit_interval(bits)));
    return radius * cos(2 * PERI_PI * open_unit_interval(peri_hash(bits, 1)));
}

uint64_t peri_spread_pick(uint64_t pick, uint64_t picks, uint64_t count) {
    const uint64_t first = pick * count / picks, end = (pick + 1) * count / picks;
    return first + peri_hash(0, pick) % (end - first);
}
