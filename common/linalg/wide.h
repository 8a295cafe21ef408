/* Marks a function whose loops, and those that it calls in its file, are also compiled for wider
 * vectors than every x86-64 has. The loader picks one. No sum is reordered and no operation fused,
 * so all give the same bits, unless they call expf. */
#ifndef BLINDPICK_LINALG_WIDE_H
#define BLINDPICK_LINALG_WIDE_H

/* The thread sanitizer is not yet set up when the loader picks, and Clang 14 cannot link these. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define WIDE_LOOPS __attribute__((target_clones("avx512f", "avx2", "default"), flatten))
/* glibc has it for vectors, but says so only under -ffast-math. */
__attribute__((simd("notinbranch"), const)) float expf(float x);
#else
#define WIDE_LOOPS
#endif

#endif
