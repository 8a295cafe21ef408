/* The two distributions of classical regression. Degrees of freedom are positive. */
#ifndef BLINDPICK_SUMMARY_DISTRIBUTIONS_H
#define BLINDPICK_SUMMARY_DISTRIBUTIONS_H

/* The chance that Fisher's F is above `f`. */
double fisher_tail(double f, double numerator_freedom, double denominator_freedom);

/* The t that Student's distribution stays within, on either side, 90% of the time. freedom >= 1. */
double student_90(double freedom);

#endif
