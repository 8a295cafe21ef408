#include "common/estimate/summary/moments.h"

static void end_part(Moments *part) {
    const double count = (double)part->count;
    const double scatter = part->scatter - part->mean * part->mean / count;
    part->scatter = scatter > 0 ? scatter : 0;
    /* Whole numbers have an exact sum, so their mean does not depend on which came first. */
    const double mean = (count * part->origin + part->mean) / count;
    const double capped = mean < part->highest ? mean : part->highest;
    part->mean = capped > part->lowest ? capped : part->lowest;
}

Moments moments_end(Moments *parts, size_t count) {
    Moments whole = {0};
    for (Moments *part = parts; part < parts + count; part++) {
        if (part->count > 0) {
            end_part(part);
            moments_merge(&whole, part);
        }
    }
    return whole;
}

void moments_merge(Moments *whole, const Moments *part) {
    if (whole->count == 0) {
        *whole = *part;
    } else if (part->count > 0) {
        const double share = (double)part->count / (double)(whole->count + part->count);
        const double step = part->mean - whole->mean;
        whole->scatter += part->scatter + (double)whole->count * share * step * step;
        whole->count += part->count;
        whole->mean += share * step;
        whole->lowest = whole->lowest < part->lowest ? whole->lowest : part->lowest;
        whole->highest = whole->highest > part->highest ? whole->highest : part->highest;
    }
}
