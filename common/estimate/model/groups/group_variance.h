/* A variance that is seen through noise, averaged over a grid. */
#ifndef BLINDPICK_GROUPS_GROUP_VARIANCE_H
#define BLINDPICK_GROUPS_GROUP_VARIANCE_H

enum {
    VARIANCE_BINS = 192
};

/* Residuals whose variance is s·(λ + error), summed by the size of their error. Start from {0}. */
typedef struct {
    struct {
        double freedom;
        double scatter;
        double errors; /* times the freedom */
    } bins[VARIANCE_BINS];
    double noise_scatter; /* of further residuals, whose variance is s */
    double noise_freedom;
} Residuals;

void residuals_add(Residuals *residuals, double square, double freedom, double error);

typedef struct {
    double signal; /* s·λ, at most `most` */
    double noise;  /* s */
} Variances;

Variances residuals_variances(const Residuals *residuals, double most);

#endif
