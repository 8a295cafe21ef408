#include "client/replay/parallel.h"

#include "client/terminal/terminal.h"
#include "common/base/memory.h"

#include <malloc.h>
#include <pthread.h>

/* Each job needs the workspace that the last one freed, which would otherwise be faulted in anew.
 */
static const int KEPT_BYTES = 32 << 20;

typedef struct {
    ParallelJob *job;
    void *context;
    const char *label;

    pthread_mutex_t lock; /* guards the rest */
    size_t next;
    size_t done;
    size_t end; /* the count, or the lowest job that failed */
    Error *error;
    ProgressBar progress;
} Queue;

static void *work(void *argument) {
    Queue *const queue = argument;
    pthread_mutex_lock(&queue->lock);
    while (queue->next < queue->end) {
        const size_t number = queue->next++;
        progress_show(&queue->progress, queue->done, "%s", queue->label);
        pthread_mutex_unlock(&queue->lock);
        Error error;
        const bool ok = queue->job(queue->context, number, &error);
        pthread_mutex_lock(&queue->lock);
        queue->done++;
        if (!ok && number < queue->end) {
            queue->end = number;
            *queue->error = error;
        }
    }
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

bool parallel_run(ParallelJob *job, void *context, size_t count, size_t threads, const char *label,
                  Error *error) {
    pthread_t *const workers = memory_new(threads, sizeof *workers, error);
    if (workers == NULL) {
        return false;
    }
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    Queue queue = {.job = job,
                   .context = context,
                   .label = label,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .end = count,
                   .error = error,
                   .progress = {.total = count}};
    /* This thread works too, so the jobs get done even if no other can be started. */
    size_t started = 0;
    while (started + 1 < threads && started + 1 < count &&
           pthread_create(&workers[started], NULL, work, &queue) == 0) {
        started++;
    }
    work(&queue);
    while (started > 0) {
        pthread_join(workers[--started], NULL);
    }
    progress_clear(&queue.progress);
    free(workers);
    return queue.end == count;
}
